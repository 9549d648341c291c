"""The whole LongMemEval protocol: learn each history, ask its question, and have a model judge the answer.

    THROUGHLINE_MODEL=NAME python -m tests.benchmarks.answers PATH --judge-prompts FILE [--judge NAME]

FILE is a JSON object with the authors' judge prompt for each question type and for "abstention". In each,
three {} stand for the question, the right answer and the response. Verdicts are saved as they come.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories, spread


def kind_of(history):
    return "abstention" if history.id.endswith("_abs") else history.kind


def verdict(api, history, prompts, judge):
    from memory.providers.chat import ChatModel
    from memory.providers.errors import ModelError
    from tests.support.api import ok

    memory = bench.load(api, history)
    asked = {"question": history.question, "at": history.asked_at.isoformat(), "seconds": 120}
    reply = ok(api.post(f"{memory.url}/ask", asked))
    if reply["outcome"] == "model_failed" and (error := ModelError(reply["error_code"])).outlook != "reply":
        raise error
    found = {
        "id": history.id,
        "kind": kind_of(history),
        "outcome": reply["outcome"],
        "answer": reply["answer"],
    }
    if reply["answer"] is None:
        return found | {"right": False}
    chat = ChatModel()
    chat.name = judge
    prompt = prompts[kind_of(history)].format(history.question, history.answer, reply["answer"])
    return found | {"right": "yes" in chat.text([{"role": "user", "content": prompt}]).lower()}


def verdicts(api, histories, prompts, judge, saved):
    lines = saved.read_text().splitlines() if saved.exists() else []
    known = {each["id"]: each for each in map(json.loads, lines)}
    for history in bench.with_progress(histories, "answers"):
        if history.id not in known:
            known[history.id] = verdict(api, history, prompts, judge)
            with saved.open("a") as file:
                print(json.dumps(known[history.id]), file=file)
    return [known[history.id] for history in histories]


def report(results):
    groups = defaultdict(list)
    for each in results:
        groups["all"].append(each)
        groups[each["kind"]].append(each)
    rows = [
        [
            name,
            len(group),
            100 * statistics.fmean(each["right"] for each in group),
            sum(each["answer"] is None for each in group),
        ]
        for name, group in sorted(groups.items())
    ]
    bench.print_table(["Questions", "Count", "Right, %", "No answer"], rows)


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument("--judge-prompts", type=Path, required=True)
    parser.add_argument("--judge", help="a model on the same server; by default the one that answers")
    given = parser.parse_args()
    prompts = json.loads(given.judge_prompts.read_text())
    bench.set_up()

    from django.conf import settings
    from django.utils.text import slugify

    from memory.providers.errors import ModelError

    if not settings.MODEL:
        sys.exit("This benchmark needs a language model. Set THROUGHLINE_MODEL.")
    judge = given.judge or settings.MODEL
    saved = (
        bench.FOLDER / f"{slugify(f'answers {settings.MODEL} {settings.EMBEDDER} judged by {judge}')}.jsonl"
    )
    if given.fresh:
        saved.unlink(missing_ok=True)
    histories = spread(read_histories(given.path))[: given.questions]
    try:
        report(verdicts(bench.client(fresh=given.fresh), histories, prompts, judge, saved))
    except ModelError as error:
        sys.exit(f"{error} Run the benchmark again to go on.")
    print(f"\nThe answers are in {saved}")


if __name__ == "__main__":
    main()
