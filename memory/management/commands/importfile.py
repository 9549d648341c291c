import io
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from memory import limits
from memory.access.actors import SYSTEM
from memory.actions.import_records import Outcome, RecordResult
from memory.actions.imports import begin_import
from memory.actions.pals import create_pal
from memory.errors import Refused
from memory.imports.formats import FORMATS
from memory.imports.formats.columns import COLUMN_KINDS
from memory.imports.formats.entries import Entry, Findings, ImportOptions
from memory.imports.formats.fields import name_in, positions_of
from memory.imports.formats.speakers import ASSISTANT, USER
from memory.imports.formats.times import DAY_FIRST, MONTH_FIRST, TimeParser
from memory.imports.preview import preview_import
from memory.imports.running import run_import
from memory.models import Account, Import, Pal
from memory.text.cleaning import clean, storable

PROGRESS_SECONDS = 2

_HINTS = {
    "format": "--format",
    "participant": "--participant TAG",
    "person": "--person NAME",
    "assistant": "--assistant NAME",
    "others": "--leave-out NAME",
    "people": "--tag NAME=TAG",
    "columns": "--column KIND=HEADING",
    "date_order": f"--date-order {DAY_FIRST} or {MONTH_FIRST}",
    "started_at": "--started-at",
    "redate": "--redate",
    "timezone": "--timezone",
    "encoding": "--encoding",
    "sheet": "--sheet NAME",
}
_ROLES = {USER: "the person", ASSISTANT: "the PAL", "": "not known"}


class Command(BaseCommand):
    help = "Import conversations, Mem0 facts or pins from files. It is safe to run again."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", metavar="FILE", help="- reads standard input")
        add("--account", required=True, help="the account's name")
        add("--pal", required=True, help="the pal_id; a new one is created with the general role")
        add(
            "--participant",
            default="",
            metavar="TAG",
            help="whose the file is; with tags in it, whose to take",
        )
        add("--preview", action="store_true", help="show what would be imported, and save nothing")
        add("--format", choices=FORMATS, default="", help="default: told from the content")
        add(
            "--person", action="append", metavar="NAME", help="the speaker who is the person; may be repeated"
        )
        add(
            "--assistant", action="append", metavar="NAME", help="the speaker who is the PAL; may be repeated"
        )
        add("--leave-out", action="append", metavar="NAME", help="a speaker who is neither; may be repeated")
        add(
            "--tag",
            action="append",
            metavar="NAME=TAG",
            help="the tag for a person in the file; with none, they are left out; may be repeated",
        )
        add(
            "--column",
            action="append",
            metavar="KIND=HEADING",
            help=f"a column, by its heading or number, and what it holds: {', '.join(COLUMN_KINDS)}",
        )
        add("--date-order", choices=[DAY_FIRST, MONTH_FIRST], default="", help="for dates like 01/02/2026")
        add("--started-at", default="", metavar="TIME", help="when conversations with no date took place")
        add("--redate", action="store_true", help="move conversations that were imported with another date")
        add("--timezone", default="", metavar="ZONE", help="of times with no offset, such as Europe/Oslo")
        add("--sheet", default="", metavar="NAME", help="of a workbook, by its name or number")
        add("--encoding", default="", help="default: told from the content")

    def handle(self, *args: Any, **given: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that the terminal's encoding lacks must not stop an import half way.
            sys.stdout.reconfigure(errors="backslashreplace")
        options, pal = _options(given), self._pal(given["account"], given["pal"], given["preview"])
        self.verbosity, self.shown_at = given["verbosity"], time.monotonic()
        faults = 0
        for name in given["files"]:
            if len(given["files"]) > 1:
                self.stdout.write(f"{clean(name)}:")
            try:
                with _opened(name) as stream:
                    if given["preview"]:
                        counts = self._preview(pal, stream, options)
                    else:
                        counts = self._import(pal, stream, options, "" if name == "-" else Path(name).name)
                faults += counts.get(Outcome.FAILED, 0)
            except Refused as refusal:
                self._show_reading(refusal.extra.get("findings", Findings()))
                self.stderr.write(_explained(refusal.message, refusal.field))
                faults += 1
        if faults:
            raise CommandError("Not everything could be imported. Put it right and run the command again.")

    def _pal(self, account_name: str, pal_id: str, preview: bool) -> Pal:
        account = Account.objects.filter(name=storable(account_name)).first()
        if account is None:
            raise CommandError("There is no account of that name. `createkey --account NAME` makes one.")
        if not re.fullmatch(limits.ID_PATTERN, pal_id):
            raise CommandError("A pal_id has 1 to 200 letters, digits and _ . : @ + = -.")
        if pal := account.pals.filter(public_id=pal_id).first():
            return pal
        self.stdout.write(f"The PAL {pal_id} is new, and gets the general role.")
        return (
            Pal(account=account, public_id=pal_id) if preview else create_pal(account, pal_id, actor=SYSTEM)
        )

    def _preview(self, pal: Pal, stream: IO[bytes], options: ImportOptions) -> Mapping[str, int]:
        preview = preview_import(stream, pal, options, self._report)
        for sample in preview.samples:
            at = f", {sample.at.isoformat(' ', 'minutes')}" if sample.at else ""
            self.stdout.write(f"{sample.place}: {clean(sample.tag)}{at}")
            for role, text in sample.lines:
                self.stdout.write(f"    {role}: {text}" if role else f"    {text}")
            if sample.detail:
                self.stdout.write(f"    {sample.detail}")
        self._show_reading(preview.findings)
        self._sum_up(preview.findings.format, preview.findings.notes, preview.counts)
        self.stdout.write(f"People: {preview.people:,}, of whom new: {preview.new_people:,}.")
        self.stdout.write("This is a preview. Nothing was saved.")
        return preview.counts

    def _import(self, pal: Pal, stream: IO[bytes], options: ImportOptions, name: str) -> Mapping[str, int]:
        job = begin_import(pal, name, actor=SYSTEM)

        def watch(entry: Entry, result: RecordResult) -> None:
            self._report(entry, result)
            if self.verbosity and time.monotonic() - self.shown_at > PROGRESS_SECONDS:
                self.shown_at = time.monotonic()
                self.stderr.write(f"{job.done:,} of {job.total:,} records", str)

        run_import(job, stream, options, actor=SYSTEM, watcher=watch)
        self._sum_up(job.format, job.notes, job.counts)
        if job.state == Import.State.STOPPED:
            raise CommandError("The import was stopped. Run the command again to go on.")
        return job.counts

    def _show_reading(self, findings: Findings) -> None:
        lists = {
            "Tags": [f"{name} = {tag or '(none)'}" for name, tag in findings.people.items()],
            "Speakers": [
                f"{name} ({_ROLES.get(role, 'left out')})" for name, role in findings.speakers.items()
            ],
            "Columns": [f"{each.number} {each.heading} ({each.kind})" for each in findings.columns],
            "Dates": [findings.dates] if findings.dates else [],
        }
        for title, items in lists.items():
            if items:
                self.stdout.write(f"{title}: {clean(', '.join(items))}.")

    def _report(self, entry: Entry, result: RecordResult) -> None:
        if result.cause or self.verbosity > 1:
            cause = _explained(result.cause, result.option, getattr(entry, "speakers", ()))
            self.stdout.write(f"{entry.place}: {result.outcome}. {cause}".rstrip())

    def _sum_up(self, format: str, notes: Mapping[str, str], counts: Mapping[str, int]) -> None:
        for note, option in notes.items():
            self.stdout.write(f"Note: {_explained(note, option)}")
        tally = Counter(counts)
        outcomes = ", ".join(f"{tally[outcome]:,} {outcome}" for outcome in Outcome.values if tally[outcome])
        self.stdout.write(f"{FORMATS[format]}: {outcomes}.")


def _explained(cause: str, option: str, speakers: Sequence[str] = ()) -> str:
    who = f" The speakers are: {clean(', '.join(speakers))}." if speakers else ""
    return f"{cause}{who} See {_HINTS[option]}." if option in _HINTS else cause


def _options(given: Mapping[str, Any]) -> ImportOptions:
    try:
        participant = name_in(given, "participant")
    except Refused:
        raise CommandError(f"--participant takes 1 to {limits.NAME_CHARACTERS} characters.") from None
    return ImportOptions(
        participant=participant,
        person=tuple(given["person"] or ()),
        assistant=tuple(given["assistant"] or ()),
        others=tuple(given["leave_out"] or ()),
        people=tuple(map(_person, given["tag"] or ())),
        columns=tuple(map(_column, given["column"] or ())),
        started_at=_moment(given["started_at"], given["date_order"]),
        **{name: given[name] for name in ("format", "date_order", "timezone", "encoding", "sheet", "redate")},
    )


def _person(written: str) -> tuple[str, str]:
    name, equals, tag = written.partition("=")
    with suppress(Refused):
        if name.strip() and equals:
            return name.strip(), name_in({"tag": tag}, "tag")
    raise CommandError(f"--tag takes NAME=TAG, with a tag of at most {limits.NAME_CHARACTERS} characters.")


def _column(written: str) -> tuple[str, str]:
    kind, _equals, heading = map(str.strip, written.partition("="))
    # The headings that are recognised anyway, such as "role" and "content", name their kinds too.
    kind = next(iter(positions_of((kind,))), kind.lower())
    if kind not in COLUMN_KINDS or not heading:
        raise CommandError(f"--column takes KIND=HEADING, where KIND is one of: {', '.join(COLUMN_KINDS)}.")
    return kind, heading


def _moment(written: str, date_order: str) -> datetime | None:
    try:
        moment = TimeParser(date_order).read(written, "--started-at")
    except Refused as refusal:
        raise CommandError(_explained(refusal.message, refusal.field)) from None
    if written and moment is None:
        raise CommandError("--started-at needs a date, like 2026-03-02 16:00.")
    return moment


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as files:
        try:
            stream: IO[bytes] = (
                sys.stdin.buffer if name == "-" else files.enter_context(Path(name).open("rb"))
            )
        except OSError as error:
            raise Refused(f"{clean(name)} cannot be opened: {error.strerror}.") from None
        if not stream.seekable():
            stream, pipe = files.enter_context(TemporaryFile()), stream
            shutil.copyfileobj(pipe, stream)
        yield stream
