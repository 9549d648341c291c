"""How well the configured learner learns from real conversations.

    python -m tests.benchmarks.real_talk PATH [--part study|measure] [--sample N] [--write FOLDER]
    python -m tests.benchmarks.real_talk PATH --score FOLDER

PATH has one person a line: {id, role, conversations: [{started_at, messages}], reference}. Each is sent
through the API and learned under their role. A hash of the id puts each in one of two parts: study the
errors of the one, and only measure on the other.

Stand-in: the share of reference facts with 60% of their content words in the facts and events.
Size: the text of the facts, events and summaries, against the person's words, in characters.

--write leaves transcripts/ID.txt and items/ID.txt in FOLDER. A reader lists what is wanted of each
transcript before seeing any items, then writes labels/ID.json, which --score adds up:
    {"items": {"1": "good" | "junk" | "false", ...}, "wanted": [true, ...], "plans": [true, ...]}
`wanted` says of each wanted thing whether memory conveys it, and `plans` of each plan or obstacle whether
it has a follow-up. docs/benchmarks.md has the rubric.
"""

import argparse
import hashlib
import json
import lzma
import re
from collections import Counter, defaultdict
from pathlib import Path

from memory.language.terms import STOP_WORDS
from tests.benchmarks import bench

PROPORTION = {"msc": 15, "realtalk": 2, "annomi": 8, "mathdial": 4}


def source_of(person_id):
    return person_id.partition("-")[0]


def part_of(person_id):
    # The two sides of one long chat are two people, who must not be in different parts.
    chat = re.sub(r"^(\w+-\d+)-\d+$", r"\1-1", person_id)
    return "measure" if hashlib.sha256(chat.encode()).digest()[0] % 2 else "study"


def read_people(path, part, sample=None, skip=0):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        people = [person for person in map(json.loads, lines) if part_of(person["id"]) == part]
    if sample is None:
        return people
    chosen = []
    for source, share in PROPORTION.items():
        count, skipped = (round(n * share / sum(PROPORTION.values())) for n in (sample, skip))
        own = [person for person in people if source_of(person["id"]) == source]
        chosen += (own[skipped:] + own[:skipped])[:count]
    return chosen


def learn(api, person):
    """The person's facts, events and summaries, the replaced ones too."""
    from tests.support.api import ok

    memory = api.person(person["id"], person["role"])
    for conversation in person["conversations"]:
        memory.talk(at=conversation["started_at"], messages=conversation["messages"])
    items = []
    for path, query in (("profile", {"history": "true"}), ("timeline", {})):
        page = 1
        while rows := ok(api.get(f"{memory.url}/{path}", limit=200, page=page, **query))["data"]:
            items += [row for row in rows if row.get("kind") != "rollup"]
            if len(rows) < 200:
                break
            page += 1
    return items


def content_words(text):
    """Each by its first five letters."""
    return {word[:5] for word in re.findall(r"[a-z0-9']+", text.lower()) if word not in STOP_WORDS}


def reference_facts_found(person, items):
    kept = content_words(" ".join(item["text"] for item in items if item.get("kind") != "conversation"))
    wanted = map(content_words, person["reference"])
    return [len(words & kept) >= 0.6 * len(words) for words in wanted if words]


def transcript(person):
    lines = [f"The PAL's role: {person['role']}"]
    for conversation in person["conversations"]:
        lines.append(f"\n--- {conversation['started_at']}")
        for message in conversation["messages"]:
            lines.append(f"{'PERSON' if message['role'] == 'user' else 'PAL'}: {message['content']}")
    if source_of(person["id"]) == "msc":
        lines += ["\nWanted:", *(f"- {fact}" for fact in person["reference"])]
    return "\n".join(lines) + "\n"


def describe(item):
    if "fact_id" in item:
        tags = ["fact", item["section"], f"said {item['valid_from'][:10]}"]
        tags += [f"until {item['valid_until'][:10]}"] if item["valid_until"] else []
    elif item["kind"] == "conversation":
        tags = ["summary", item["starts_on"]]
    else:
        tags = ["FOLLOW-UP" if item["follow_up"] else "event", item["kind"], f"said {item['said_at'][:10]}"]
        tags += [f"about {item['starts_on']} to {item['ends_on']}"] if item["starts_on"] else []
        tags += ["the PAL's own"] if item["by"] == "assistant" else []
    tags += [item["basis"]] if item.get("basis", "said") != "said" else []
    return f"[{', '.join(tags)}] {item['text']}"


def write(folder, person, items):
    listed = "".join(f"{number}. {describe(item)}\n" for number, item in enumerate(items, 1))
    for name, text in (("transcripts", transcript(person)), ("items", listed)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / f"{person['id']}.txt").write_text(text, encoding="utf-8")


def share(totals, part, whole):
    return f"{totals[part] / totals[whole]:.1%} of {totals[whole]}" if totals[whole] else ""


def measure(people, folder):
    api, totals = bench.client(fresh=True), defaultdict(Counter)
    for role in {person["role"] for person in people}:
        api.post("/v2/pals", {"pal_id": role, "role": role})
    for person in bench.with_progress(people, "people"):
        items = learn(api, person)
        found = reference_facts_found(person, items) if source_of(person["id"]) == "msc" else []
        said = [m["content"] for c in person["conversations"] for m in c["messages"] if m["role"] == "user"]
        for name in (source_of(person["id"]), "all"):
            totals[name].update(people=1, items=len(items), found=sum(found), reference=len(found))
            totals[name].update(size=sum(len(item["text"]) for item in items), said=sum(map(len, said)))
        if folder:
            write(folder, person, items)
    rows = [
        [name, t["people"], t["items"], share(t, "found", "reference"), share(t, "size", "said")]
        for name, t in sorted(totals.items())
    ]
    bench.print_table(["Source", "People", "Items", "Stand-in", "Size"], rows)


def score(folder):
    totals = defaultdict(Counter)
    for path in sorted((folder / "items").glob("*.txt")):
        labels = json.loads((folder / "labels" / f"{path.stem}.json").read_text(encoding="utf-8"))
        counts = Counter(kept=sum(labels["wanted"]), wanted=len(labels["wanted"]))
        counts.update(followed=sum(labels["plans"]), plans=len(labels["plans"]))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            verdict = labels["items"][str(number)]
            counts.update(["items", verdict])
            if line.startswith(f"{number}. [FOLLOW-UP"):
                counts.update(follow_ups=1, good_follow_ups=verdict == "good")
        for name in (source_of(path.stem), "all"):
            totals[name].update(counts)
    shares = {
        "Kept": ("kept", "wanted"),
        "Good": ("good", "items"),
        "False": ("false", "items"),
        "Good follow-ups": ("good_follow_ups", "follow_ups"),
        "Plans followed up": ("followed", "plans"),
    }
    rows = [[name, *(share(t, *pair) for pair in shares.values())] for name, t in sorted(totals.items())]
    bench.print_table(["Source", *shares], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--part", choices=["study", "measure"], default="study")
    parser.add_argument("--sample", type=int, help="about this many people, from all four sources")
    parser.add_argument("--skip", type=int, default=0, help="pass over an earlier sample of this size")
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    parser.add_argument("--score", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.score:
        return score(options.score)
    bench.set_up()
    return measure(read_people(options.path, options.part, options.sample, options.skip), options.write)


if __name__ == "__main__":
    main()
