"""Gathering messages into conversations, however the file interleaves them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby, islice

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats import speakers
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import WORDS, lookalike_key, tag_for
from memory.imports.formats.owners import Owners
from memory.imports.formats.rows import DiskSorter, MessageRow, are_apart
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.integrations.messages import spoken_words
from memory.language.timezones import zone_names
from memory.text.imported import ImportedConversation, Untidied, naive_utc
from memory.text.transcripts import Message, Transcript


def group_conversations(
    rows: Iterable[MessageRow | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    clock, owners = TimeParser(options.date_order), Owners(options)
    # Everyone who speaks in any of a person's conversations.
    casts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    with closing(DiskSorter[MessageRow]()) as by_thread, closing(DiskSorter[MessageRow]()) as by_time:
        for row in rows:
            if isinstance(row, Problem):
                yield row
            else:
                clock.observe(row.time)
                clock.observe(row.started)
                owners.observe(row)
                by_thread.add(row.thread, row)
        owners.settle(findings)
        for _, same in groupby(by_thread, key=lambda row: row.thread):
            unowned: list[Problem] = []
            owned = _sifted(owners.assign(_read_time(row, clock) for row in same), unowned)
            for key, row in _timed(owned, options):
                if not row.is_insert:
                    casts[_whose(row, options)][row.speaker] = None
                by_time.add(key, row)
            yield from unowned
        for (_, whose), same in groupby(by_time, key=lambda row: (row.thread, _whose(row, options))):
            for run in _split(same):
                if not all(row.is_insert for row in run):
                    yield _entry(run, list(filter(None, casts[whose])), clock, options, findings)


def _sifted(rows: Iterable[MessageRow | Problem], problems: list[Problem]) -> Iterator[MessageRow]:
    for row in rows:
        if isinstance(row, Problem):
            problems.append(row)
        else:
            yield row


def _whose(row: MessageRow, options: ImportOptions) -> str:
    """Equal for the rows of one person, whom the options may know under several of the file's tags."""
    return options.tag_of(row.tag) or row.tag


def _timed(rows: Iterator[MessageRow], options: ImportOptions) -> Iterator[tuple[str, MessageRow]]:
    """One thread's rows, each with the key that puts it in its place."""
    head = list(islice(rows, limits.MESSAGES))
    has_id = any(row.conversation for row in head[:1])
    tags = {_whose(row, options): row.tag for row in head if row.tag}
    if has_id:
        head = _fail_lookalike_tags(head, set(tags).difference(dict(options.people)))
    # Logs often leave the tag off the PAL's rows.
    shared = tags.popitem()[1] if len(tags) == 1 and has_id else ""
    times = [naive_utc(row.said_at) for row in head if row.said_at]
    backwards = len(set(times)) > 1 and times == sorted(times, reverse=True)
    latest: dict[str, str] = {}
    for row in chain(head, rows):
        row = row if row.tag or not shared else replace(row, tag=shared)
        whose = _whose(row, options)
        if row.said_at and row.index is None:
            latest[whose] = naive_utc(row.said_at).isoformat(timespec="microseconds")
        order = 10**12 - row.place.number if backwards and row.index is None else 0
        yield f"{row.thread}\0{whose}\0{latest.get(whose, '')}\0{order}", row


def _fail_lookalike_tags(rows: list[MessageRow], tags: set[str]) -> list[MessageRow]:
    """Fail rows whose tags differ only as Anna and ANNA do: a typo would split the conversation in two."""
    spellings = Counter(map(lookalike_key, tags))
    cause = "Its participant tag is spelled in more than one way, and tags are compared exactly."
    return [
        replace(row, fault=Problem(row.place, cause, "people"))
        if spellings[lookalike_key(row.tag)] > 1
        else row
        for row in rows
    ]


def _read_time(row: MessageRow, clock: TimeParser) -> MessageRow:
    try:
        return replace(row, said_at=clock.read(row.time, row.place) or row.said_at)
    except UnclearDates:
        raise
    except Refused as refusal:
        return replace(row, fault=Problem.of(row.place, refusal))


def _split(rows: Iterable[MessageRow]) -> Iterator[list[MessageRow]]:
    run: list[MessageRow] = []
    last: datetime | None = None
    size = 0
    for row in rows:
        moment = row.said_at or last
        if are_apart(row, last, moment):
            yield run
            run, size = [], 0
        last, size = moment, size + len(row.text)
        if len(run) < limits.MESSAGES and size <= limits.IMPORT_RECORD_BYTES:
            run.append(row)
        elif not run[0].fault:
            most = f"{limits.MESSAGES:,} messages and {limits.IMPORT_RECORD_BYTES >> 20} MB"
            too_long = OverLimit(f"A conversation holds at most {most}. Split it with conversation ids.")
            run[0] = replace(run[0], fault=Problem.of(run[0].place, too_long))
    yield run


def _entry(
    run: list[MessageRow], cast: list[str], clock: TimeParser, options: ImportOptions, findings: Findings
) -> Entry:
    rows = [row for row in run if not row.is_insert]
    first, place = rows[0], min(row.place for row in rows)
    try:
        if first.needs_tag and not first.tag:
            raise Refused("Its participant tag is blank.")
        tag = tag_for(first.tag, options)
        if fault := next(filter(None, map(_fault_of, rows)), None):
            return replace(fault, cause=f"{fault.cause} Its whole conversation is left out.")
        if first.zone and first.zone not in zone_names():
            raise Refused("Its time zone is not a name such as Europe/Oslo.")
        named = first.tag or options.participant
        roles = _roles(rows, cast, named, options, findings)
        transcript = _transcript(rows, roles, named, options, findings)
        times = (message.said_at for message in transcript.messages if message.said_at)
        at = clock.read(first.started, first.place) or next(times, None)
    except UnclearDates:
        raise
    except Refused as refusal:
        return Problem.of(place, refusal)
    untidied = _untidied(run, roles, named, options)
    return ImportedConversation(place, tag, transcript, first.conversation, at, first.zone, untidied)


def _untidied(
    run: list[MessageRow], roles: dict[str, str], tag: str, options: ImportOptions
) -> Untidied | None:
    for row in (row for row in run if row.untidied):
        role = roles.get(speakers.key_of(row.speaker)) or speakers.known_role(row.speaker, tag, options)
        if role in (speakers.USER, speakers.ASSISTANT):
            spoken = enumerate(each for each in run if not each.is_insert)
            texts = {at: each.untidied for at, each in spoken if each.untidied and each.untidied != each.text}
            return Untidied(row.chat, Message(0, role, row.untidied or "", row.said_at), texts)
    return None


def _fault_of(row: MessageRow) -> Problem | None:
    return row.fault or (None if row.speaker else Problem(row.place, "It does not say who is speaking."))


def _transcript(
    rows: list[MessageRow], roles: dict[str, str], tag: str, options: ImportOptions, findings: Findings
) -> Transcript:
    spoken = [roles[speakers.key_of(row.speaker)] for row in rows]
    spoken = _with_one_person(rows, spoken, tag, options)
    addresses = _addresses_of_person(rows, spoken)
    for at, row in enumerate(rows):
        is_reply = spoken[at] == speakers.ASSISTANT
        if (
            is_reply
            and speakers.key_of(row.recipient) not in addresses
            and _is_to_another(row, roles, tag, options)
        ):
            findings.notes["What the PAL said to someone other than the person is left out."] = "columns"
            spoken[at] = speakers.DROPPED
    if speakers.OTHER in spoken:
        findings.notes["Speakers other than the person and the PAL are left out."] = ""
        if speakers.USER not in spoken:
            raise LeftOut("The person does not speak in it.")
    one_record = rows[0].place == rows[-1].place
    messages = [
        Message(row.index if one_record and row.index is not None else index, role, text, row.said_at)
        for index, (row, role) in enumerate(zip(rows, spoken, strict=True))
        if role in (speakers.USER, speakers.ASSISTANT) and (text := spoken_words(role, row.text))
    ]
    if not messages:
        raise LeftOut("It has no words of the person or the PAL.")
    return Transcript(messages, messages[-1].index + 1)


def _addresses_of_person(rows: list[MessageRow], roles: list[str]) -> set[str]:
    """What the person's own rows call them or, if those give only a role, the PAL's only recipient."""
    if not any(row.recipient for row in rows):
        return set()
    own = [row for row, role in zip(rows, roles, strict=True) if role == speakers.USER]
    names = {name for row in own if row.owner for name in (row.owner.name, row.owner.contact) if name}
    if (
        names
        or speakers.OTHER in roles
        or any(speakers.key_of(row.speaker) not in speakers.ROLE_WORDS for row in own)
    ):
        return set(map(speakers.key_of, names))
    replies = (row for row, role in zip(rows, roles, strict=True) if role == speakers.ASSISTANT)
    recipients = {speakers.key_of(row.recipient) for row in replies}
    return recipients if len(recipients) == 1 else set()


def _is_to_another(row: MessageRow, roles: dict[str, str], tag: str, options: ImportOptions) -> bool:
    key = speakers.key_of(row.recipient)
    if not key or key in WORDS["labels"]["everyone"]:
        return False
    own = (row.owner.name, row.owner.contact) if row.owner else ()
    role = roles.get(key) or speakers.known_role(row.recipient, tag, options)
    return role != speakers.USER and key not in map(speakers.key_of, own)


def _roles(
    rows: list[MessageRow], cast: list[str], tag: str, options: ImportOptions, findings: Findings
) -> dict[str, str]:
    """A chat split at silences is judged whole: nobody stands in on a day when the person is away."""
    own = list(dict.fromkeys(row.speaker for row in rows))
    names = own if rows[0].conversation or rows[0].index is not None else cast
    try:
        roles = speakers.assign_roles(names, tag, options, elsewhere=cast)
    except Refused:
        findings.note_speakers({name: speakers.known_role(name, tag, options) for name in own})
        raise
    findings.note_speakers({name: roles[speakers.key_of(name)] for name in own})
    return roles


def _with_one_person(rows: list[MessageRow], roles: list[str], tag: str, options: ImportOptions) -> list[str]:
    """Several people can have the role of user in one conversation, each under their own name."""
    names = [row.name if role == speakers.USER else "" for row, role in zip(rows, roles, strict=True)]
    distinct = {speakers.key_of(name): name for name in names if name}
    # Where the names gave the tag, they have been settled already.
    if len(distinct) < 2 or not (rows[0].needs_tag or rows[0].index is not None):
        return roles
    own = {key for key, name in distinct.items() if speakers.known_role(name, tag, options) == speakers.USER}
    if not own or (len(own) > 1 and not options.person):
        raise speakers.question("More than one name has the person's role.", "person", distinct.values())
    return [
        speakers.OTHER if name and speakers.key_of(name) not in own else role
        for name, role in zip(names, roles, strict=True)
    ]
