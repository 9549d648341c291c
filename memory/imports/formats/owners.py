"""Whose each message is, in a file that has no tags but gives names or addresses beside its roles."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory.errors import Refused
from memory.imports.formats.entries import Findings, ImportOptions, Problem
from memory.imports.formats.rows import MessageRow, Owner, are_apart
from memory.imports.formats.speakers import ASSISTANT, OTHER, USER, key_of, known_role, plain_key

_Key = tuple[str, str]


class Owners:
    """Call `observe` on every row, then `settle`, and then `assign` on the rows of each thread."""

    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._by_role: defaultdict[str, dict[_Key, Owner]] = defaultdict(dict)
        self._tags: dict[_Key, str] = {}

    def observe(self, row: MessageRow) -> None:
        if not _has_tag(row):
            owners = self._by_role[self._role(row)]
            if row.owner:
                owners.setdefault(_key(row.owner), row.owner)

    def settle(self, findings: Findings) -> None:
        options = self._options
        owners = self._people()
        namesakes = Counter(name for name, contact in owners if contact)
        labels = {key: _label(owner, is_shared=namesakes[key[0]] > 1) for key, owner in owners.items()}
        mapped = {label for label in labels.values() if label in dict(options.people)}
        meant = self._meant(set(labels.values()), mapped) - mapped if options.participant else set()
        if not (meant or mapped) and all(owner.may_be_title for owner in owners.values()):
            return
        if options.participant and not (meant or mapped):
            if len(set(labels.values())) > 1:
                for label in labels.values():
                    findings.note_person(label, "")
                raise Refused(
                    "The file names several people, and it is not clear which is the participant.",
                    field="people",
                )
            meant = set(labels.values())
        if not options.participant and set(labels.values()) - mapped:
            findings.notes["The file has no tags, so each person's name or address is taken for one."] = (
                "people"
            )
        for label in meant:
            findings.note_person(label, options.tag_of(options.participant))
        self._tags = {key: options.participant if label in meant else label for key, label in labels.items()}

    def assign(self, rows: Iterable[MessageRow]) -> Iterator[MessageRow | Problem]:
        """The rows with their tags. One that names nobody goes with its neighbours, if they agree."""
        before: MessageRow | None = None
        waiting: list[MessageRow] = []
        for row in rows:
            if not self._tags or _has_tag(row):
                yield row
            elif row.owner and _key(row.owner) in self._tags:
                after = replace(row, tag=self._tags[_key(row.owner)])
                yield from (self._between(before, each, after) for each in waiting)
                yield after
                before, waiting = after, []
            else:
                waiting.append(row)
        yield from (self._between(before, each, None) for each in waiting)

    def _people(self) -> dict[_Key, Owner]:
        """A name that is on the PAL's rows alone may be the PAL's own, and one on a guest's the guest's."""
        on_pals_rows, unknown = self._by_role.get(ASSISTANT), self._by_role.get("", {})
        if USER not in self._by_role:
            return {} if on_pals_rows is None else unknown
        others = unknown | self._by_role.get(OTHER, {})
        return {key: owner for key, owner in others.items() if key in (on_pals_rows or ())} | self._by_role[
            USER
        ]

    def _between(
        self, before: MessageRow | None, row: MessageRow, after: MessageRow | None
    ) -> MessageRow | Problem:
        is_person = self._role(row) == USER
        if len(self._tags) == 1:
            tags = set(self._tags.values())
        elif is_person:
            tags = set()
        else:
            near = (
                each for each in (before, after) if each and not are_apart(row, each.said_at, row.said_at)
            )
            tags = {each.tag for each in near}
        if len(tags) == 1:
            return replace(row, tag=tags.pop())
        if is_person:
            return Problem(row.place, "It does not say whose it is, and the file names several people.")
        return Problem(row.place, "It is not clear to which person this was said.", harmless=True)

    def _meant(self, labels: set[str], mapped: set[str]) -> set[str]:
        """The names that stand for the participant. None does, if one that was given fits several."""
        options = self._options
        is_taken = options.participant in map(options.tag_of, mapped)
        for names in (options.person, () if is_taken else (options.participant,)):
            wanted = set(map(key_of, names))
            if exact := {label for label in labels if key_of(label) in wanted}:
                return exact
            if len(alike := {label for label in labels if plain_key(label) in wanted}) == 1:
                return alike
        return set()

    def _role(self, row: MessageRow) -> str:
        return known_role(row.speaker, self._options.participant, self._options)


def _has_tag(row: MessageRow) -> bool:
    return bool(row.tag or row.needs_tag)


def _key(owner: Owner) -> _Key:
    return key_of(owner.name), owner.contact.casefold()


def _label(owner: Owner, *, is_shared: bool) -> str:
    """What the person is called in the preview, in the options and, by default, in their tag."""
    if owner.name and owner.contact and is_shared:
        return f"{owner.name[:90]} ({owner.contact[:100]})"
    return owner.name or owner.contact
