from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.learners.builtin import BuiltInLearner
from memory.text.markers import find_markers
from tests.consolidation.learners.builtin.talk import FRIDAY, remembered, snapshot

PIECES = [
    *(
        "I",
        "i'm",
        "I've",
        "I'll",
        "ı",
        "we",
        "my",
        "sister",
        "name is",
        "it",
        "which",
        "she",
        "'s",
        "call me",
    ),
    *("not", "have", "a", "the", "live in", "love", "keep", "went", "left", "going to", "hoping", "get lost"),
    *("and", "but", "because", "um", "like", "still", "yes", "I mean", "makes sense now", "Leeds", "meeting"),
    *("on Friday", "tomorrow", "the 31st", "999 years ago", "ſince", "where do you live", "how did it go"),
    *(",", ".", "?", '"', "(", ":", "\n", "   ", "[secret]", "[not kept]", "陶艺", "{x}", "\\1"),
]
LINE = st.tuples(st.sampled_from(["", "", "P: "]), st.lists(st.sampled_from(PIECES), max_size=12)).map(
    lambda parts: parts[0] + " ".join(parts[1])
)


def test_any_talk_gives_exact_quotes_and_no_markers():
    known = remembered("I live in Leeds and I have a board meeting on Thursday.")

    @settings(derandomize=True, max_examples=300, deadline=None, database=None)
    @given(st.lists(LINE | st.text(max_size=30), max_size=4))
    def check(lines):
        taken = snapshot(*lines, at=FRIDAY, **known)
        proposal = BuiltInLearner().propose(taken)
        for item in [*proposal.facts, *proposal.events, *proposal.summary]:
            assert item.text
            assert not find_markers(item.text)
            for citation in item.citations:
                assert taken.turns[citation.position].text.startswith(citation.quote, citation.start)

    check()
