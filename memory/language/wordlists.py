"""Word lists and patterns that are kept as TOML beside the code that uses them."""

import re
import tomllib
from functools import cached_property
from importlib.resources import files
from typing import Any

_NAME = re.compile(r"(?<!\?P)<(\w+)>")


class WordLists:
    """A file's `[words]`, with `_` for a space in a phrase, and its `[patterns]`.

    Both name an earlier list as `<name>`, and a pattern can name another. It matches whole words in any case
    and may run over several lines. In a file that sets `raw_text = true` it marks its own word boundaries,
    a space stands for any white space, and an apostrophe for a straight one, a curly one or none.
    """

    def __init__(self, package: str, *names: str, base: "WordLists | None" = None) -> None:
        self.data: dict[str, Any] = {}
        for name in names:
            self.data |= tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
        self.words: dict[str, frozenset[str]] = dict(base.words) if base else {}
        for name in self.data.get("words", {}):
            self.words[name] = frozenset(self.listed(name))

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {name: self.compile(source) for name, source in self.data.get("patterns", {}).items()}

    def listed(self, name: str) -> list[str]:
        """One of the file's own lists, in its order."""
        listed = _NAME.sub(lambda other: " ".join(sorted(self.words[other[1]])), self.data["words"][name])
        return [word.replace("_", " ") for word in listed.split()]

    def compile(self, source: str) -> re.Pattern[str]:
        expanded = self._expand(source)
        if self.data.get("raw_text"):
            return re.compile(expanded.replace("'", "['’]?").replace(" ", r"(?:\s{1,3})"), re.IGNORECASE)
        # A look behind is for a whole word too: "our" must not be found in "tour".
        expanded = re.sub(r"\(\?<[!=](?=[A-Za-z]+ \))", r"\g<0>\\b", expanded)
        return re.compile(rf"(?<!\w)(?:{expanded})(?!(?<=\w)\w)", re.IGNORECASE)

    def _expand(self, source: str) -> str:
        joined = "".join(line.strip() for line in source.splitlines())
        return _NAME.sub(lambda name: f"(?:{self._named(name[1])})", joined)

    def _named(self, name: str) -> str:
        if name not in self.words:
            return self._expand(self.data["patterns"][name])
        longest_first = sorted(self.words[name], key=lambda word: (-len(word), word))
        return "|".join(re.escape(word).replace("\\ ", " ") for word in longest_first)


ENGLISH = WordLists("memory.language", "english.toml")
