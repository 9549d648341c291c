"""Whether a search of documents finds the answer, and whether recall speaks up only when it should.

    python -m tests.benchmarks.knowledge XQUAD MANUALS

A question counts if its answer occurs in the top three passages, cut at 3,000 characters in all. The weights
and thresholds were tuned on every other article, from the first.
"""

import math
import statistics
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from tests.benchmarks import bench
from tests.benchmarks.knowledge_data import account_with, arguments, chunks_of, load, read_articles

HERE = Path(__file__).parent
STRATEGIES = ("speed", "balanced", "quality")


def lines_of(name):
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def answers(question, texts):
    return question["answer"] in "\n".join(texts[:3])[:3000]


class Baselines:
    """Plain BM25, and the nearest sentence's cosine, each exactly, over the same passages."""

    def __init__(self, account):
        from memory.knowledge.vectors import unpack_vectors
        from memory.language.terms import content_terms
        from memory.models import DocumentPassage

        passages = DocumentPassage.objects.filter(document__account=account).order_by("id")
        rows = list(passages.values_list("text", "heading", "vectors", "segment__dimensions"))
        self.texts, self._postings, lengths = [row[0] for row in rows], defaultdict(dict), []
        for number, (text, heading, *_) in enumerate(rows):
            counts = Counter(content_terms(f"{heading}\n{text}"))
            lengths.append(counts.total())
            for term, count in counts.items():
                self._postings[term][number] = count
        self._norms = 1.2 * (0.25 + 0.75 * np.array(lengths) / np.mean(lengths))
        vectors = [unpack_vectors(bytes(packed), size) for *_, packed, size in rows]
        self._vectors, self._firsts = np.concatenate(vectors), np.cumsum([0, *map(len, vectors[:-1])])

    def by_words(self, query):
        from memory.language.terms import content_terms

        scores = np.zeros(len(self.texts))
        for found in filter(None, map(self._postings.get, set(content_terms(query)))):
            rows, counts = list(found), np.array(list(found.values()))
            rarity = math.log1p((len(scores) - len(rows) + 0.5) / (len(rows) + 0.5))
            scores[rows] += rarity * counts * 2.2 / (counts + self._norms[rows])
        return self._best(scores)

    def by_meaning(self, query):
        from memory.search.query import embed_query

        return self._best(np.maximum.reduceat(self._vectors @ embed_query(query), self._firsts))

    def _best(self, scores):
        return [self.texts[row] for row in np.argsort(-scores, kind="stable")[:3]]


def accuracy(api, articles):
    from memory.knowledge.scope import Scope
    from memory.knowledge.search import search_documents

    def searching(strategy):
        scope = Scope(api.account.id, strategy=strategy)
        return lambda query: [hit.text for hit in search_documents(scope, query).hits]

    baselines = Baselines(api.account)
    rankings = {"BM25 alone": baselines.by_words, "Vectors alone": baselines.by_meaning}
    asked = [(number % 2, each) for number, article in enumerate(articles) for each in article["questions"]]
    held_out, rows = np.array([part for part, _ in asked], dtype=bool), []
    for name, rank in (rankings | {strategy: searching(strategy) for strategy in STRATEGIES}).items():
        found = [(question, rank(question["question"])) for _, question in asked]
        top = np.array([answers(question, texts) for question, texts in found])
        first = np.array([answers(question, texts[:1]) for question, texts in found])
        rows.append([name, *(100 * each.mean() for each in (top, top[~held_out], top[held_out], first))])
    counts = [f"Tuned on ({(~held_out).sum()})", f"Held out ({held_out.sum()})"]
    bench.print_table([api.account.name, f"Top three, % of {len(asked)}", *counts, "First"], rows)


def recalled(account, lines, **attached):
    """The texts that a new call would be handed for each line."""
    from memory.knowledge.recall import relevant_passages
    from memory.models import Conversation, Pal

    call = Conversation(account=account, pal=Pal(), **attached)
    return [[hit.text for hit in relevant_passages(call, line)] for line in lines]


def handbook_cases(api):
    """Invented business documents, with what their customers might say: a name, the scope, and the cases."""
    for part in tomllib.loads((HERE / "handbooks.toml").read_text())["handbooks"]:
        api.account.documents.filter(name=part["name"]).delete()
        load(api, part["name"], part["name"], chunks_of(part["text"]))
        questions = [{"question": question, "answer": answer} for question, answer in part["questions"]]
        yield part["name"], {"document_tags": [part["name"]]}, questions, part["off_topic"]


def recall(among, articles):
    from tests.support.api import Api

    small_talk = lines_of("small_talk.txt")
    everyday = [turn for line in lines_of("everyday_talk.txt") for turn in line.split(" | ")[1:]]
    tuned, held_out = ([each for article in articles[n::2] for each in article["questions"]] for n in (0, 1))
    titles = [article["title"] for article in articles[1::2]]
    half = {
        "document_ids": list(among.account.documents.filter(name__in=titles).values_list("id", flat=True))
    }
    others, handbooks = [each["question"] for each in tuned], Api("handbooks")
    cases = [
        (among, "The held-out articles", half, held_out, others),
        (among, "Those and the manuals", half | {"document_tags": ["manual"]}, held_out, others),
        *((handbooks, *case) for case in handbook_cases(handbooks)),
    ]
    rows = []
    for api, name, attached, questions, off_topic in cases:
        given = recalled(api.account, [each["question"] for each in questions], **attached)
        shares = [list(map(answers, questions, given))]
        for lines in (small_talk, everyday, off_topic):
            shares.append([not texts for texts in recalled(api.account, lines, **attached)])
        rows.append([name, *(f"{100 * statistics.fmean(each):.1f} of {len(each)}" for each in shares)])
    quiet = [f"Nothing for {what}, %" for what in ("small talk", "everyday talk", "off-topic questions")]
    bench.print_table(["Attached", "Answer handed over, %", *quiet], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["search", "recall"])
    given = parser.parse_args()
    bench.set_up(given.folder)
    articles = read_articles(given.xquad)
    among = account_with(f"articles among {given.others:,}", articles, given.manuals, given.others)
    if given.only != "recall":
        accuracy(account_with("articles", articles), articles)
        accuracy(among, articles)
    if given.only != "search":
        recall(among, articles)


if __name__ == "__main__":
    main()
