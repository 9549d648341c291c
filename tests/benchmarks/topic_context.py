"""How often a context holds all the evidence for a question that is given as its topic.

    python -m tests.benchmarks.topic_context PATH

Each history goes through the API into a store of its own. docs/benchmarks.md defines the measures.
"""

from collections import defaultdict
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories, spread
from tests.benchmarks.retrieval import evidence, half_of, row, turns_of

MEASURES = ["Turns cited", "Most of their words", "Word for word", "Cited, with the answer"]
MOST = 0.8


def measures(history, text, cited):
    """`cited` holds the places of the turns that the context quotes."""
    from memory.language.terms import content_terms, words

    def plain(said):
        return f" {' '.join(words(said))} "

    turns = turns_of(history, "user" if history.scorable else "assistant")
    gold = {place: turn.content for place, turn in turns.items() if turn.has_answer}
    lines = [set(content_terms(line)) for line in text.splitlines()]
    wanted = [set(content_terms(said)) for said in gold.values()]
    # On one line, or words from all over the context could pass for the turn.
    mostly = all(any(len(terms & line) >= MOST * len(terms) for line in lines) for terms in wanted)
    answer, context = plain(history.answer), plain(text)
    is_answered = answer in context or not any(answer in plain(said) for said in gold.values())
    whole = all(plain(said).strip() in context for said in gold.values())
    return [gold.keys() <= cited, mostly, whole, gold.keys() <= cited and is_answered]


def context_for(memory, history, **query):
    """Its text, and the places of the turns that were recorded as delivered."""
    from memory.models import Delivery, Turn

    deliveries = Delivery.objects.filter(store=memory.id)
    deliveries.delete()
    text = memory.text(history.asked_at.isoformat(), **query)
    turns = Turn.objects.filter(id__in=[id for each in deliveries for id in each.turn_ids])
    places = turns.values_list("conversation__public_id", "position")
    return text, {bench.place({"conversation_id": id, "position": position}) for id, position in places}


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument("--max-tokens", type=int, default=1200)
    parser.add_argument(
        "--folder", type=Path, help="for the database and the vectors. Default: .cache/benchmarks"
    )
    given = parser.parse_args()
    bench.set_up(given.folder)
    api = bench.client(fresh=given.fresh)
    histories = [history for history in spread(read_histories(given.path)) if not history.id.endswith("_abs")]
    histories = [history for history in histories if history.scorable or evidence(history, "assistant")]
    results = defaultdict(list)
    for history in bench.with_progress(histories[: given.questions], "contexts"):
        memory = bench.load(api, history, pal_vectors=not history.scorable)
        on_topic = context_for(memory, history, max_tokens=given.max_tokens, topic=history.question)
        for group in (
            ("all", half_of(history), history.kind) if history.scorable else ["only the PAL's turns"]
        ):
            results[group].append(measures(history, *on_topic))
        if history.scorable:
            usual = context_for(memory, history, max_tokens=given.max_tokens)
            results["all, with no topic"].append(measures(history, *usual))
    groups = sorted(results, key=lambda group: ("-" in group, group))
    bench.print_table(["Questions", "Count", *MEASURES], [[group, *row(results[group])] for group in groups])


if __name__ == "__main__":
    main()
