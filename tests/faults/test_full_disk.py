"""The data folder is a small file system in memory, which only the service's own processes have mounted."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from django.db import connection
from django.utils.timezone import now

from consolidation.runs import revive
from memory.models import ConsolidationRun
from tests.support.api import messages, work
from tests.support.faults import Runtime
from tests.support.service import CHECKOUT, Service, eventually, is_alive

MEGABYTES = 160


@pytest.fixture
def small_disk(tmp_path):
    """The command prefix that sees the disk at `tmp_path/disk`, and the path by which the test reaches it."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("This user cannot mount a file system of its own.")
    (disk := tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o size={MEGABYTES}m small "$0" && echo mounted && read line'
    command = ["unshare", "--mount", "sh", "-c", mount, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"], Path(f"/proc/{holder.pid}/root{disk}")


@contextmanager
def filled(disk):
    assert shutil.disk_usage(disk).total == MEGABYTES * 1024**2
    with (disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
        for _ in range(MEGABYTES + 1):
            filler.write(bytes(1024**2))
    assert shutil.disk_usage(disk).free == 0
    try:
        yield
    finally:
        (disk / "filler").unlink()


def test_a_full_disk_gives_503s_and_the_service_recovers_by_itself(tmp_path, small_disk):
    enter, disk = small_disk
    settings = {"THROUGHLINE_DATA_DIR": str(tmp_path / "disk" / "data"), "THROUGHLINE_METRICS_TOKEN": "token"}
    command = (*enter, sys.executable, CHECKOUT / "manage.py")
    with Service(tmp_path, command=command, **settings) as service:
        runtime, web, numbers = Runtime(service), service.processes("gunicorn"), count()

        def hand_over():
            name = f"full-{next(numbers)}"
            body = {"pal_id": "tutor", "participant_tag": name, "conversation_id": name, "ended": True}
            return runtime.call(
                "POST", "/v2/conversations", body | {"messages": messages(*[os.urandom(60).hex()] * 40)}
            )

        before = runtime.hand_over()
        with filled(disk):
            answers = [hand_over() for _ in range(12)]
            # A new kind of request has counts of its own, which need room too.
            for path in ("pals", "pals/tutor", "memory-stores", "webhooks", f"conversations/{before}"):
                assert runtime.call("GET", f"/v2/{path}").status_code in (200, 503)
            # With no room for the next piece of its write-ahead log, PostgreSQL stops altogether.
            postmaster = service.processes("bin/postgres")[0]
            switches = ["-c", "SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()"] * 10
            service.manage("dbshell", "--", *switches)
            eventually(lambda: not is_alive(postmaster), what="PostgreSQL to stop")
            answers += [hand_over() for _ in range(3)]
        refused = [answer for answer in answers if not answer.ok]
        assert {answer.status_code for answer in refused} == {503}
        assert all(answer.headers["Retry-After"] for answer in refused)
        assert "disk_full" in {answer.json()["code"] for answer in refused}

        eventually(service.is_healthy, 120)
        acknowledged = [answer.json()["conversation_id"] for answer in answers if answer.ok]
        for name in (before, *acknowledged, runtime.hand_over()):
            runtime.await_learned(name, 180)
        assert service.processes("gunicorn") == web
        page = service.fetch("/metrics", headers={"Authorization": "Bearer token"}).text
        assert 'status="503"' in page


def test_a_run_that_finds_no_room_goes_on_being_tried(anna):
    def no_room(execute, sql, *arguments):
        if sql.lstrip().startswith('INSERT INTO "memory_timelineevent"'):
            return execute("DO $$ BEGIN RAISE disk_full; END $$", None, *arguments[1:])
        return execute(sql, *arguments)

    def try_again():
        ConsolidationRun.objects.exclude(due_at=None).update(due_at=now())
        revive()
        work()

    with connection.execute_wrapper(no_room):
        call = anna.talk("I keep bees.")
        for _ in range(6):
            try_again()
    assert call.state["error_code"] == "disk_full"
    try_again()
    assert call.status == "consolidated"
