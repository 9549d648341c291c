"""Peak memory of `importfile` on invented ChatGPT exports of growing size.

    nice python -m tests.benchmarks.large_import 20 200

Each size, in MB, is imported by a process of its own into a database that is thrown away afterwards. No
worker runs, so this measures reading, screening and saving, and not learning. It fails if the largest import
needs a quarter more memory than the smallest. It also times the refusal of a zip past the limit.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
import uuid
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from wordfreq import top_n_list

from memory import limits

MANAGE = Path(__file__).resolve().parents[2] / "manage.py"
TURNS = 12


def node(rng, parent, role, text, at, **metadata):
    name = str(uuid.UUID(int=rng.getrandbits(128)))
    message = {
        "id": name,
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": at,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "metadata": metadata,
        "recipient": "all",
    }
    return {"id": name, "parent": parent, "message": message}


def conversation(rng, words, number):
    """Each answer rests on a web search, whose results take up most of the file."""

    def prose(count):
        return " ".join(rng.choices(words, k=count)).capitalize() + "."

    nodes, at = [], 1_700_000_000 + number * 7200
    for turn in range(TURNS):
        parent = nodes[-1]["id"] if nodes else None
        if turn % 2 == 0:
            nodes.append(node(rng, parent, "user", prose(20), at + turn))
            continue
        results = [{"url": f"https://example.com/{each}", "snippet": prose(60)} for each in range(20)]
        nodes.append(node(rng, parent, "tool", prose(400), at + turn, search_result_groups=results))
        nodes.append(node(rng, nodes[-1]["id"], "assistant", prose(80), at + turn))
    mapping = {each["id"]: each for each in nodes}
    return {"id": f"chat-{number}", "create_time": at, "current_node": nodes[-1]["id"], "mapping": mapping}


def write_export(path, megabytes):
    rng, words, count = random.Random(1), top_n_list("en", 3000), 0
    with path.open("w") as file:
        while file.tell() < megabytes * 1024**2:
            file.write(("," if count else "[") + json.dumps(conversation(rng, words, count)))
            count += 1
        file.write("]")
    return count


def manage(environment, *arguments):
    """The command's output and its use of resources."""
    command = [sys.executable, MANAGE, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed: {output}")
    return output, usage


def measure(environment, path, megabytes):
    count, started = write_export(path, megabytes), time.monotonic()
    whose = ["--account", "Bench", "--pal", "guide", "--participant", f"reader-{megabytes}"]
    output, usage = manage(environment, "importfile", path, *whose, "--verbosity", "0")
    if f": {count:,} imported." not in output:
        sys.exit(f"Not every conversation was imported: {output}")
    peak = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    print(
        f"{megabytes} MB, {count:,} conversations: peak RSS {peak:.0f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {time.monotonic() - started:.0f} s in all",
        flush=True,
    )
    return peak


def refuse_zip(environment, path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as member,
    ):
        for _ in range(limits.IMPORT_BYTES // 1024**2 + 1):
            member.write(b" " * 1024**2)
    whose = ["--account", "Bench", "--pal", "guide", "--participant", "reader"]
    started = time.monotonic()
    manage(environment, "importfile", "--help")
    idle, started = time.monotonic() - started, time.monotonic()
    command = [sys.executable, MANAGE, "importfile", path, *whose]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if "more than the limit" not in result.stderr:
        sys.exit(f"The zip was not refused for its size: {result.stderr}")
    print(
        f"A zip of {path.stat().st_size >> 20} MB that unpacks past the limit: refused after "
        f"{time.monotonic() - started:.1f} s (--help alone takes {idle:.1f} s)",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="*", default=[20, 200])
    sizes = sorted(parser.parse_args().sizes)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"

    import django
    from django.db import connection

    django.setup()
    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        url = "postgres://{USER}@/{NAME}?host={HOST}".format(**connection.settings_dict)
        environment = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings", "DATABASE_URL": url}
        manage(environment, "createkey", "--account", "Bench")
        with TemporaryDirectory() as folder:
            refuse_zip(environment, Path(folder) / "export.zip")
            peaks = [measure(environment, Path(folder) / "conversations.json", size) for size in sizes]
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)
    if peaks[-1] > 1.25 * peaks[0]:
        sys.exit("Memory is not flat.")


if __name__ == "__main__":
    main()
