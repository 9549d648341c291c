"""Mem0's memories, as `get_all` returns them. They become facts, with no transcript behind them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import MOST_LISTED, Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import WORDS, bare, fields_of, name_in, tag_for, text_of
from memory.imports.formats.json_files import JsonRecord, object_of
from memory.imports.formats.rows import DiskSorter
from memory.imports.formats.speakers import ASSISTANT, OTHER, USER
from memory.imports.formats.times import TimeParser
from memory.text.imported import ImportedFact, Place, naive_utc

_DEFAULT_TOP_K = 20
_NOT_THE_PERSON = {*WORDS["speakers"]["assistant"], *WORDS["speakers"]["dropped"]}


@dataclass(frozen=True)
class Mem0Memory:
    fact: ImportedFact
    agent: str
    actor: str
    """Who said it, in a chat of several people."""

    @property
    def identity(self) -> str:
        """The same for two versions of one memory."""
        return f"{self.fact.tag}\0{self.fact.source_id or self.fact.place}"


def read_mem0(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    clock, count = TimeParser(options.date_order), 0
    agents: dict[str, None] = {}
    actors: dict[str, set[str]] = defaultdict(set)
    with closing(DiskSorter[Mem0Memory]()) as memories:
        for record in records:
            count += 1
            memory = record if isinstance(record, Problem) else _read(*record, clock, options)
            if isinstance(memory, Problem):
                yield memory
                continue
            memories.add(memory.identity, memory)
            if memory.agent:
                agents[memory.agent] = None
            if memory.actor:
                actors[memory.fact.tag].add(memory.actor)
        if count == _DEFAULT_TOP_K:
            findings.notes[
                f"There are just {count} records, which is all that Mem0 gives unless top_k is raised."
            ] = ""
        _check_agents(list(agents), options, findings)
        for _, versions in groupby(memories, key=lambda memory: memory.identity):
            *older, latest = sorted(versions, key=lambda memory: naive_utc(memory.fact.at or datetime.min))  # noqa: DTZ901
            for memory in older:
                cause = f"The memory at {latest.fact.place} has the same id, and takes its place."
                yield Problem(memory.fact.place, cause, harmless=True)
            yield _chosen(latest, actors[latest.fact.tag], options, findings)


def _read(place: Place, record: Any, clock: TimeParser, options: ImportOptions) -> Mem0Memory | Problem:
    try:
        fields = fields_of(record)
        if "pin" not in fields:
            raise Refused("It has no memory.")
        if not (text := text_of(fields["pin"], limits.ITEM_CHARACTERS)):
            raise LeftOut("It has no text.")
        source = _detail(record, "attributed_to") or _detail(record, "role")
        if bare(source) in _NOT_THE_PERSON:
            raise LeftOut("It is attributed to the assistant, and not to the person.")
        at = clock.read(fields.get("updated"), place) or clock.read(fields.get("time"), place)
        expires_at = clock.read_expiry(fields.get("expires"), place)
        fact = ImportedFact(
            place, tag_for(name_in(fields, "tag"), options), text, name_in(fields, "id"), at, expires_at
        )
        named = "" if bare(source) in WORDS["speakers"]["user"] else _detail(record, "attributed_to")
        return Mem0Memory(fact, _detail(record, "agent_id"), _detail(record, "actor_id") or named)
    except Refused as refusal:
        return Problem.of(place, refusal)


def _detail(record: dict[str, Any], key: str) -> str:
    """Mem0's versions differ in which keys they lift out of `metadata`. A `role` there is not Mem0's."""
    metadata = {} if key == "role" else object_of(record.get("metadata"))
    # pandas writes NaN for a key that a record lacks.
    holders = (holder for holder in (record, metadata) if isinstance(holder.get(key), str | int))
    return next((name for holder in holders if (name := name_in(holder, key))), "")


def _takes_agent(agent: str, options: ImportOptions) -> bool:
    return agent not in options.others and (agent in options.assistant or not options.assistant)


def _check_agents(agents: list[str], options: ImportOptions, findings: Findings) -> None:
    """What one agent was told is not another's to know, unless whoever imports says so."""
    taken = [agent for agent in agents if _takes_agent(agent, options)]
    in_doubt = len(taken) > 1 and not options.assistant
    findings.note_speakers(
        {agent: OTHER if agent not in taken else "" if in_doubt else ASSISTANT for agent in agents}
    )
    if in_doubt:
        raise Refused(
            f"The memories are those of {len(taken)} agents. Say which of them this PAL stands for.",
            field="assistant",
        )


def _chosen(memory: Mem0Memory, actors: set[str], options: ImportOptions, findings: Findings) -> Entry:
    """`actors` are all who speak under this memory's user_id."""
    place, actor = memory.fact.place, memory.actor
    if memory.agent and not _takes_agent(memory.agent, options):
        return Problem(place, "It is another agent's than the one asked for.", "assistant", harmless=True)
    if not actor or (len(actors) == 1 and actor not in options.others):
        return memory.fact
    candidates = actors.intersection(options.person) or actors.difference(options.others)
    if actor not in candidates:
        findings.note_speakers({actor: OTHER})
        return Problem(place, "It was said by someone other than the person.", "person", harmless=True)
    if len(candidates) > 1 and actor not in options.person:
        cause = "Several people speak under its user_id, and it is not known which is the person."
        return Problem(place, cause, "person", speakers=tuple(sorted(candidates)[:MOST_LISTED]))
    findings.note_speakers({actor: USER})
    return memory.fact
