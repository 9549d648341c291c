"""The themes' part of tests.benchmarks.over_time."""

from collections import Counter


def sentences_in(snapshots):
    """As the index would hold them, with the built-in learner's readings and attempts marked."""
    from consolidation.learners.builtin import BuiltInLearner
    from consolidation.learners.builtin.english import is_english
    from consolidation.pipeline import checked_proposal
    from consolidation.themes.grouping import Sentence
    from memory.providers.embedder import local_embedder
    from memory.search import passages
    from memory.text.spans import Span

    for number, snapshot in enumerate(snapshots):
        proposal = checked_proposal(BuiltInLearner(), snapshot)
        citations = [each for new in (*proposal.readings, *proposal.attempts) for each in new.citations]
        points = [(each.position, Span(each.start, each.start + len(each.quote))) for each in citations]
        for place, turn in enumerate(snapshot.turns):
            text, whole, by_person = turn.text, Span(0, len(turn.text)), turn.role == "user"
            spans = passages.statements(text, whole) if by_person else passages.pals_cuts(text, whole)
            for span in spans if is_english(text) else ():
                is_reading = any(at == place and span.overlaps(cited) for at, cited in points)
                vector = local_embedder().embed([span.of(text)])[0]
                yield Sentence(number, (number, place), span, span.of(text), vector, by_person, is_reading)


def themes_in(snapshots):
    """Each name with its conversations, by the code that a worker runs, short of the database."""
    from consolidation.themes.grouping import find_groups, stretches_of
    from consolidation.themes.naming import name_of
    from consolidation.themes.space import shipped
    from memory.providers.embedder import local_embedder

    groups = find_groups(stretches_of(list(sentences_in(snapshots)), shipped()), shipped())
    named = [(name_of(group, shipped(), local_embedder().embed), group.conversations) for group in groups]
    return [(name, conversations) for name, conversations in named if name]


def count_pairs(planted, found, least):
    """A pair shares `least` conversations, which are more than half of each. No theme is in two pairs."""
    left = list(found)
    for wanted in planted:
        for each in left:
            if (shared := len(wanted & each)) >= least and 2 * shared > max(len(wanted), len(each)):
                left.remove(each)
                break
    return len(found) - len(left)


def report_themes(histories, snapshots_of, *, show):
    counts = Counter()
    for history in histories:
        named = themes_in(snapshots_of(history))
        planted = [set(theme["conversations"]) for theme in history["themes"]]
        found = [conversations for _, conversations in named]
        counts.update(planted=len(planted), found=len(found))
        counts.update({least: count_pairs(planted, found, least) for least in (3, 2)})
        if show:
            print(history["id"], history["themes"], named)
    print(f"{counts['planted']} themes planted, {counts['found']} given")
    for least in (3, 2):
        paired = counts[least]
        found, real = paired / counts["planted"], paired / max(counts["found"], 1)
        print(f"Sharing {least} conversations: {paired} pairs, {found:.1%} found, {real:.1%} real")
