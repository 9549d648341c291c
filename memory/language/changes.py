"""The words that mark a change, an end to waiting, or that nothing has changed."""

from memory.language.wordlists import ENGLISH, WordLists

CHANGE_CUES = WordLists("memory.language", "changes.toml", base=ENGLISH).patterns


def sounds_like_news(text: str) -> bool:
    """As "I'm with EE now" and "it finally came" do, and "it still hasn't come" does not."""
    text = text.replace("’", "'")
    found = {name for name, pattern in CHANGE_CUES.items() if pattern.search(text)}
    return bool(found & {"change", "now", "at_last"}) and not found & {"goes_on", "not_so_yet"}
