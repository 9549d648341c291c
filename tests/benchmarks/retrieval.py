"""How often search finds all the turns that answer a question, beside three plain baselines.

    python -m tests.benchmarks.retrieval PATH

Each history goes through the API into a store of its own. docs/benchmarks.md defines the measures.
"""

import statistics
import zlib
from collections import defaultdict

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories, spread

MEASURES = ["Turn @5", "Turn @10", "Session @5", "Session @10"]
PRODUCT = "Throughline"


def measures(ranked, gold):
    """recall_all, for places given as (conversation, turn)."""
    conversations = list(dict.fromkeys(conversation for conversation, _ in ranked))
    wanted = {conversation for conversation, _ in gold}
    return [*(gold <= set(ranked[:k]) for k in (5, 10)), *(wanted <= set(conversations[:k]) for k in (5, 10))]


def turns_of(history, role):
    return {
        (number, position): turn
        for number, conversation in enumerate(history.conversations)
        for position, turn in enumerate(conversation.turns)
        if turn.role == role and turn.content.strip()
    }


def evidence(history, role):
    return {place for place, turn in turns_of(history, role).items() if turn.has_answer}


def searched(memory, history, roles):
    at = history.asked_at.isoformat()
    return list(
        map(bench.place, memory.search(history.question, at=at, limit=100, kinds=["turn"], roles=roles))
    )


def half_of(history):
    return "held out" if zlib.crc32(history.id.encode()) % 2 else "tuned on"


def score(api, history, results, *, learn):
    from tests.benchmarks import baselines

    pals = evidence(history, "assistant")
    # The person's turns are ranked alone, so the PAL's vectors would be made only to be filtered out.
    memory = bench.load(api, history, learn=learn, pal_vectors=bool(pals))
    if pals:
        for roles in (["assistant"], ["user", "assistant"]):
            results["pal"][" and ".join(roles)].append(measures(searched(memory, history, roles), pals))
    if not history.scorable:
        return
    turns, gold = turns_of(history, "user"), evidence(history, "user")
    places = list(turns)
    orders = baselines.rankings(history.question, [turn.content.strip() for turn in turns.values()])
    ranked = {name: [places[index] for index in order] for name, order in orders.items()}
    for name, order in (ranked | {PRODUCT: searched(memory, history, ["user"])}).items():
        for group in ("all", half_of(history), history.kind):
            results[group][name].append(measures(order, gold))


def row(rows):
    return [len(rows), *(100 * statistics.fmean(column) for column in zip(*rows, strict=True))]


def report(results):
    pal = results.pop("pal", {})
    bench.print_table(
        ["Ranking", "Questions", *MEASURES], [[name, *row(rows)] for name, rows in results["all"].items()]
    )
    groups = sorted(set(results) - {"all"}, key=lambda group: (" " not in group, group))
    bench.print_table(
        ["Questions", "Ranking", "Count", *MEASURES],
        [[group, name, *row(rows)] for group in groups for name, rows in results[group].items()],
    )
    bench.print_table(
        ["Evidence in the PAL's turns: roles searched", "Questions", *MEASURES],
        [[roles, *row(rows)] for roles, rows in pal.items()],
    )


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument(
        "--no-learning", action="store_true", help="skip the learner, which changes turns' ranks little"
    )
    parser.add_argument("--nearest", type=int, help="read only this many vectors whole, as in a large store")
    given = parser.parse_args()
    bench.set_up()
    if given.nearest:
        from memory.search import corpus

        corpus.EXACT_UP_TO = corpus.NEAREST = given.nearest
    api = bench.client(fresh=given.fresh)
    histories = [history for history in spread(read_histories(given.path)) if not history.id.endswith("_abs")]
    results = defaultdict(lambda: defaultdict(list))
    for history in bench.with_progress(histories[: given.questions], "retrieval"):
        score(api, history, results, learn=not given.no_learning)
    report(results)


if __name__ == "__main__":
    main()
