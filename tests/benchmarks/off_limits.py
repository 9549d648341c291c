"""How well off-limits topics are matched with no language model.

    python -m tests.benchmarks.off_limits [--keywords-only] [--misses] [--ordinary FILE]

FILE is LongMemEval, as a JSON array or as JSON lines, plain or .xz. Its user turns carry no topic labels,
so the share of them that is matched is an upper bound on false matches.
"""

import argparse
import json
import lzma
import os
import random
import tempfile
import time
import tomllib
from itertools import islice
from pathlib import Path

from django.conf import settings

from memory.language.clauses import sentences
from memory.screening.topics import find_topics, match_texts
from memory.screening.topics.lexicon import CATEGORIES

SENTENCES = Path(__file__).with_name("off_limits_sentences") / "held_out.toml"
OWN_WORDS = ("my divorce", "my ex", "Daniel", "my weight", "losing my job", "the car accident")


def measure(show_misses):
    totals = {}
    for topic, labelled in tomllib.loads(SENTENCES.read_text(encoding="utf-8")).items():
        for label, block in labelled.items():
            texts = block.strip().splitlines()
            matched = match_texts([topic], texts)
            for group in ("categories" if topic in CATEGORIES else "own words", "all"):
                totals.setdefault((group, label), []).extend(matched)
            for text, verdict in zip(texts, matched, strict=True):
                if show_misses and verdict != (label == "on"):
                    print(f"  {'matched' if verdict else 'missed '} {topic}: {text}")
    for (group, label), matched in sorted(totals.items()):
        kind = "on topic" if label == "on" else "near misses"
        print(f"{group:11}{kind:12}{share(matched)} matched")


def share(matched):
    return f"{sum(matched):4} of {len(matched):4} ({sum(matched) / len(matched):5.1%})"


def histories(path, count):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        is_array = file.read(1) == "["
        file.seek(0)
        questions = json.load(file) if is_array else map(json.loads, file)
        return [question["haystack_sessions"] for question in islice(questions, count)]


def measure_ordinary(path, seed, show_matches):
    stores = histories(path, 40)
    turns = {turn["content"] for store in stores for talk in store for turn in talk if turn["role"] == "user"}
    said = sorted({span.of(turn) for turn in turns if len(turn) < 1000 for span in sentences(turn)})
    sample = random.Random(seed).sample(said, 1000)
    for topic in (*CATEGORIES, *OWN_WORDS):
        matched = match_texts([topic], sample)
        print(f"{topic:23}{share(matched)} of ordinary sentences")
        for text, verdict in zip(sample, matched, strict=True):
            if show_matches and verdict:
                print(f"    {text[:150]!r}")
    started = time.process_time()
    for talk in stores[0]:
        find_topics(["health"], [(turn["role"], turn["content"]) for turn in talk])
    print(f"One store of {sum(map(len, stores[0]))} turns: {time.process_time() - started:.1f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keywords-only", action="store_true", help="as when the embedder is missing")
    parser.add_argument("--misses", action="store_true", help="print the sentences behind the figures")
    parser.add_argument("--ordinary", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=1, help="which ordinary sentences are drawn")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    with tempfile.TemporaryDirectory() as empty:
        if options.keywords_only:
            settings.MODELS_DIR = Path(empty)
        measure(options.misses)
        if options.ordinary:
            measure_ordinary(options.ordinary, options.seed, options.misses)


if __name__ == "__main__":
    main()
