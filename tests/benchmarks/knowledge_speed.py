"""Median times of a search of documents over HTTP, against a request that does next to nothing.

    python -m tests.benchmarks.knowledge_speed XQUAD MANUALS

One database holds the articles among 10,000 other passages in one account, and among 100,000 in another. The
first run builds it, which takes a quarter of an hour. Run it on a quiet machine.
"""

from contextlib import closing

from tests.benchmarks import bench
from tests.benchmarks.knowledge import STRATEGIES, answers
from tests.benchmarks.knowledge_data import account_with, arguments, grown, read_articles
from tests.benchmarks.serving import Connection, say, service_in
from tests.benchmarks.speed import WARM_UP, medians

SEARCH = "/v2/documents/search"
TIMES = 10


def actions(few, many, small_document):
    from memory.providers.embedder import search_embedder

    def searching(connection, **fields):
        return lambda query: connection.expect("POST", SEARCH, {"query": query, "limit": 3, **fields})

    embedder = search_embedder()
    return {
        "floor": lambda query: few.expect("GET", "/v2/pals/guide"),
        # Through the class, past the cache that served while the documents were loaded.
        "embedding": lambda query: type(embedder).embed(embedder, [query]),
        **{strategy: searching(few, strategy=strategy) for strategy in STRATEGIES},
        **{f"{strategy}, larger": searching(many, strategy=strategy) for strategy in STRATEGIES},
        "one small document, larger": searching(many, document_ids=[small_document]),
    }


def share_answered(connection, questions, scope_of):
    def texts(title, question):
        body = {"query": question["question"], "limit": 3, **scope_of(title)}
        return [hit["text"] for hit in connection.request("POST", SEARCH, body)[1]["data"]]

    return (
        100 * sum(answers(question, texts(title, question)) for title, question in questions) / len(questions)
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=int, default=300, help="of each kind")
    given = parser.parse_args()
    bench.set_up(given.folder)

    from django.db import connection

    from memory.models import DocumentPassage

    articles = read_articles(given.xquad)
    alone = account_with("articles", articles)
    smaller = account_with(f"articles among {given.others:,}", articles, given.manuals, given.others)
    larger = grown(smaller, articles, TIMES)
    smaller.post("/v2/pals", {"pal_id": "guide"})
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    ids = {name: str(id) for name, id in larger.account.documents.values_list("name", "id")}
    questions = [(article["title"], each) for article in articles for each in article["questions"]]
    questions = [questions[number * 7 % len(questions)] for number in range(WARM_UP + given.requests)]
    # The manuals' own headings, whose words are common in them, are the slow case.
    headings = (
        DocumentPassage.objects.filter(document__account=smaller.account)
        .exclude(heading="")
        .order_by("digest")
    )
    on_manuals = [
        each.rpartition(" > ")[2] for each in headings.values_list("heading", flat=True)[: len(questions)]
    ]
    say("Measuring")
    with (
        service_in(given.folder) as service,
        closing(Connection(service.port, smaller.secret)) as few,
        closing(Connection(service.port, larger.secret)) as many,
        closing(Connection(service.port, alone.secret)) as beside,
    ):
        timed = actions(few, many, ids[articles[0]["title"]])
        times = medians(timed, [each["question"] for _, each in questions])
        slow = medians(timed, [f"How do I use {heading} in the database?" for heading in on_manuals])
        found = {
            "Limited to its own article, in the larger account": share_answered(
                many, questions, lambda title: {"document_ids": [ids[title]]}
            ),
            "In all of the larger account": share_answered(many, questions, lambda title: {}),
            "In a small account beside it": share_answered(beside, questions, lambda title: {}),
        }
    rows = [[name, times[name], slow[name]] for name in times]
    bench.print_table(["Median, ms", "XQuAD's questions", "Questions on the manuals"], rows)
    targets = [
        (f"{given.others:,} passages ÷ floor", times["balanced"] / times["floor"], 5),
        (
            f"{TIMES * given.others:,} ÷ {given.others:,} passages",
            times["balanced, larger"] / times["balanced"],
            2,
        ),
    ]
    rows = [[name, f"{ratio:.2f}", most, "yes" if ratio <= most else "no"] for name, ratio, most in targets]
    bench.print_table(["Ratio", "Measured", "At most", "Met"], rows)
    bench.print_table([f"{len(questions)} questions", "Top three, %"], found.items())


if __name__ == "__main__":
    main()
