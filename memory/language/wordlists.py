"""Word lists and patterns that are kept as TOML beside the code that uses them."""

import re
import tomllib
from importlib.resources import files
from typing import Any

_LIST_NAME = re.compile(r"<(\w+)>")


class WordLists:
    """A file's `[words]`, with `_` for a space in a phrase, and its `[patterns]`.

    A pattern matches whole words, may run over several lines, and names a list as `<list>`.
    """

    def __init__(self, package: str, *names: str, base: "WordLists | None" = None) -> None:
        self.data: dict[str, Any] = {}
        for name in names:
            self.data |= tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
        self.words: dict[str, frozenset[str]] = dict(base.words) if base else {}
        for name, listed in self.data.get("words", {}).items():
            self.words[name] = frozenset(word.replace("_", " ") for word in listed.split())
        self.patterns = {name: self.compile(source) for name, source in self.data.get("patterns", {}).items()}

    def compile(self, source: str) -> re.Pattern[str]:
        joined = "".join(line.strip() for line in source.splitlines())
        expanded = re.sub(rf"(?<!\?P){_LIST_NAME.pattern}", lambda name: self._any_of(name[1]), joined)
        # A look behind is for a whole word too: "our" must not be found in "tour".
        expanded = re.sub(r"\(\?<[!=](?=[A-Za-z]+ \))", r"\g<0>\\b", expanded)
        return re.compile(rf"(?<!\w)(?:{expanded})(?!(?<=\w)\w)", re.IGNORECASE)

    def _any_of(self, name: str) -> str:
        longest_first = sorted(self.words[name], key=lambda word: (-len(word), word))
        return f"(?:{'|'.join(map(re.escape, longest_first))})"


ENGLISH = WordLists("memory.language", "english.toml")
