"""Whether the language-model learner keeps a pupil's confusion as a skill to practise.

    python -m tests.benchmarks.skills PATH FOLDER [--part study|measure] [--count N]

PATH is as for `real_talk`; its `mathdial-` people are used. Each one's request to the model is written to
FOLDER/NN.json. A reader who has seen neither the code nor the references puts the model's reply in
FOLDER/NN.reply.json. Run it again, and it prints the skills that were kept beside each teacher's description.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.real_talk import read_people, source_of

LONG_AFTER = "2100-01-01T00:00:00Z"


def answer(path, request):
    from tests.support.model_server import learned

    if (reply := path.with_suffix(".reply.json")).exists():
        return reply.read_text(encoding="utf-8")
    path.write_text(json.dumps(request.body, indent=1, ensure_ascii=False), encoding="utf-8")
    return learned()


def measure(people, folder, model):
    from tests.support.api import ok

    api = bench.client(fresh=True)
    api.post("/v2/pals", {"pal_id": "tutor", "role": "tutor"})
    for number, person in enumerate(people, 1):
        path = folder / f"{number:02}.json"
        model.default = partial(answer, path)
        memory, (conversation,) = api.person(person["id"], "tutor"), person["conversations"]
        call = memory.talk(at=conversation["started_at"], messages=conversation["messages"])
        if not path.with_suffix(".reply.json").exists():
            print(f"{path} awaits its reply")
            continue
        print(
            f"\n{number:02} {person['id']} ({call.status})\n   The teacher: {' '.join(person['reference'])}"
        )
        for skill in ok(api.get(f"{memory.url}/skills", at=LONG_AFTER))["data"]:
            print("   Kept: {name} [{last_outcome}; review on {review_on}] {helped_by}".format(**skill))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["study", "measure"], default="measure")
    parser.add_argument("--count", type=int, default=10)
    options = parser.parse_args()
    people = [each for each in read_people(options.path, options.part) if source_of(each["id"]) == "mathdial"]
    options.folder.mkdir(parents=True, exist_ok=True)
    bench.set_up(bench.FOLDER / "skills")

    from django.test import override_settings

    from tests.support.model_server import ModelServer

    with (
        ModelServer() as model,
        override_settings(MODEL=model.name, OPENAI_BASE_URL=model.url, OPENAI_API_KEY=""),
    ):
        measure(people[: options.count], options.folder, model)


if __name__ == "__main__":
    main()
