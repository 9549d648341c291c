"""How often search finds all the turns that answer a question about a long chat between friends.

    python -m tests.benchmarks.chat_retrieval PEOPLE

PEOPLE is the file of the `real_talk` benchmark. Both speakers' turns are searched.
"""

import argparse
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import Conversation, History, Turn
from tests.benchmarks.real_talk import read_people
from tests.benchmarks.retrieval import MEASURES, PRODUCT, measures, row, turns_of
from tests.benchmarks.serving import scratch_folder


def read_questions():
    """For each person's id, questions with the places of their answers."""
    questions = defaultdict(list)
    for line in Path(__file__).with_name("chat_questions.txt").read_text().splitlines():
        if line.startswith("#"):
            of_person = questions[line[1:]]
        elif "|" in line:
            question, places = line.split("|")
            of_person.append((question, {tuple(map(int, place.split("."))) for place in places.split()}))
    return questions


def history_of(person):
    conversations = [
        Conversation(
            "",
            datetime.fromisoformat(each["started_at"]),
            [Turn(said["role"], said["content"], False) for said in each["messages"]],
        )
        for each in person["conversations"]
    ]
    return History(person["id"], "chat", "", conversations[-1].started_at, "", conversations)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("people", type=Path)
    given = parser.parse_args()
    bench.set_up(scratch_folder("chat"))
    from tests.benchmarks import baselines

    api, questions, results = bench.client(fresh=False), read_questions(), defaultdict(list)
    people = [person for part in ("study", "measure") for person in read_people(given.people, part)]
    for history in (history_of(person) for person in people if person["id"] in questions):
        memory, at = bench.load(api, history), history.asked_at.isoformat()
        turns = turns_of(history, "user") | turns_of(history, "assistant")
        places, texts = list(turns), [turn.content.strip() for turn in turns.values()]
        for question, gold in questions[history.id]:
            for name, order in baselines.rankings(question, texts).items():
                results[name].append(measures([places[index] for index in order], gold))
            hits = memory.search(question, at=at, limit=100, kinds=["turn"])
            results[PRODUCT].append(measures(list(map(bench.place, hits)), gold))
    bench.print_table(
        ["Ranking", "Questions", *MEASURES], [[name, *row(rows)] for name, rows in results.items()]
    )


if __name__ == "__main__":
    main()
