"""Whether recall keeps quiet through small talk and speaks up when memory holds the answer.

    python -m tests.benchmarks.recall PATH

It takes the single-session-user questions. Each is said in a new conversation with the default context.
"""

import statistics
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories
from tests.benchmarks.retrieval import evidence

SMALL_TALK = [
    line
    for line in Path(__file__).with_name("small_talk.txt").read_text().splitlines()
    if not line.startswith("#")
]


def recall(memory, history, message, **fields):
    """What a new conversation is given for the message, and the conversation's id."""
    from tests.support.api import ok

    call = memory.start(at=history.asked_at.isoformat(), memory="read_only", conversation_id=None, **fields)
    return ok(memory.api.post(f"{call.url}/recall", {"message": message}))["data"], call.id


def ways_of_the_evidence(memory, history):
    """By which ways an answering turn, or a fact or an event that quotes one, reached the conversation."""
    from memory.models import Delivery, Source, Turn

    _, conversation_id = recall(memory, history, history.question)
    gold = evidence(history, "user")
    turns = Turn.objects.filter(store=memory.id).values("id", "position", "conversation__public_id")
    ids = {
        turn["id"]
        for turn in turns
        if bench.place({"conversation_id": turn["conversation__public_id"], **turn}) in gold
    }
    sources = Source.objects.filter(turn__in=ids, sentence=None)
    ids |= {source.fact_id or source.event_id for source in sources}
    deliveries = Delivery.objects.filter(store=memory.id, conversation__public_id=conversation_id)
    return {each.way for each in deliveries if ids & {*each.turn_ids, *each.fact_ids, *each.event_ids}}


def main():
    given = bench.arguments(__doc__).parse_args()
    bench.set_up()
    api = bench.client(fresh=given.fresh)
    histories = [
        each for each in read_histories(given.path) if each.kind == "single-session-user" and each.scorable
    ]
    histories = histories[: given.questions]
    ways, silent = [], []
    for number, history in enumerate(bench.with_progress(histories, "recall")):
        memory = bench.load(api, history, pal_vectors=False)
        ways.append(ways_of_the_evidence(memory, history))
        # With an empty context, so that nothing is held back for having been said already.
        silent += [
            not recall(memory, history, line, max_tokens=0)[0]
            for line in SMALL_TALK[number :: len(histories)]
        ]
    shares = {
        "Small talk that gets nothing": silent,
        "Evidence raised by recall": ["recall" in each for each in ways],
        "Evidence raised by recall, or already in the context": list(map(bool, ways)),
    }
    rows = [[name, len(values), 100 * statistics.fmean(values)] for name, values in shares.items()]
    bench.print_table(["Measure", "Cases", "%"], rows)


if __name__ == "__main__":
    main()
