"""The themes' part of tests.benchmarks.over_time.

python -m tests.benchmarks.planted_themes

Run by itself, it cross-validates on the tuning histories: each writer's are judged by weights that were
fitted without them.
"""

import os
from collections import Counter
from random import Random

import django

# By the first character of a history's number. Those that have no letter are held out together.
FOLDS = ("0123456789", "ab", "c", "de")


def count_pairs(planted, found, least):
    """A pair shares `least` conversations, which are more than half of each. No theme is in two pairs."""
    left = list(found)
    for wanted in planted:
        for each in left:
            if (shared := len(wanted & each)) >= least and 2 * shared > max(len(wanted), len(each)):
                left.remove(each)
                break
    return len(found) - len(left)


def made_up(talks, subjects, times, random):
    """Someone who tells of that many of these people's subjects, with unlike names, that many times each."""
    themes = [(talk, subject) for talk in talks for subject in dict.fromkeys(talk.subjects.values())]
    taken, said = [], {}
    for talk, subject in random.sample(themes, len(themes)):
        numbers = sorted({s.conversation for s in talk.sentences if talk.subjects.get(s.turn) is subject})
        is_new = all(subject.headings[0] @ other < 0.35 for other in taken)
        if len(taken) < subjects and len(numbers) >= times and is_new:
            taken.append(subject.headings[0])
            for number in random.sample(numbers, times):
                said[number] = [each for each in talk.sentences if each.conversation == number]
    return [each for sentences in said.values() for each in sentences]


def count_themes(histories, talks, finder, embed, *, show=False):
    """By the code that a worker runs, short of the database."""
    counts, random = Counter(), Random(0)
    for history, talk in zip(histories, talks, strict=True):
        named = {
            name: set(map(talk.conversations.index, group.conversations))
            for name, group in finder.themes(finder.links(talk.sentences), embed).items()
        }
        planted = [set(theme["conversations"]) for theme in history["themes"]]
        counts.update(planted=len(planted), found=len(named))
        counts.update({least: count_pairs(planted, list(named.values()), least) for least in (3, 2)})
        if show:
            print(history["id"], [(each["name"], each["conversations"]) for each in history["themes"]], named)
    for _ in range(30):
        counts.update(["made up"])
        for shape in ((10, 1), (3, 2)):
            counts[shape] += bool(finder.themes(finder.links(made_up(talks, *shape, random)), embed))
    return counts


def print_counts(counts):
    print(f"{counts['planted']} themes planted, {counts['found']} given")
    for least in (3, 2):
        paired = counts[least]
        found, real = paired / counts["planted"], paired / max(counts["found"], 1)
        print(f"Sharing {least} conversations: {paired} pairs, {found:.1%} found, {real:.1%} real")
    print(
        f"Given a theme, of {counts['made up']} made-up people: {counts[10, 1]} who tell ten things once"
        f" each, {counts[3, 2]} who tell three things twice each"
    )


def report_themes(histories, *, show):
    from consolidation.themes.examples import read_history
    from consolidation.themes.finding import shipped
    from consolidation.themes.fitting import remembering_embedder

    embed = remembering_embedder()
    talks = [read_history(history, embed) for history in histories]
    print_counts(count_themes(histories, talks, shipped(), embed, show=show))


def cross_validate(histories, embed):
    from consolidation.themes.examples import read_history, read_lines
    from consolidation.themes.fitting import fit_finder

    talks, lines, total = (
        [read_history(each, embed) for each in histories],
        list(read_lines(embed)),
        Counter(),
    )
    for fold in FOLDS:
        held = [at for at, each in enumerate(histories) if each["id"].removeprefix("tuning_")[0] in fold]
        finder = fit_finder([talk for at, talk in enumerate(talks) if at not in held], lines, embed)
        counts = count_themes([histories[at] for at in held], [talks[at] for at in held], finder, embed)
        print(f"\nHolding out {fold}")
        print_counts(counts)
        total += counts
    print("\nAll")
    print_counts(total)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()
    from consolidation.themes.fitting import remembering_embedder
    from tests.benchmarks.over_time import load_histories

    cross_validate(load_histories("tuning"), remembering_embedder())
