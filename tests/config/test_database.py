import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.cache import cache
from django.db import connection

from config.database import check_pgvector_version
from config.errors import SetupError
from config.postgresql.server import LocalServer
from tests.support.service import Service


def test_the_tests_run_on_postgresql_with_half_precision_vectors(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        cursor.execute("SELECT '[3,0]'::halfvec <-> '[0,4]'::halfvec")
        assert cursor.fetchone() == (5.0,)


def test_the_cache_is_kept_in_the_database(db):
    cache.set("shared", 1)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM throughline_cache")
        assert cursor.fetchone() == (1,)


@pytest.mark.parametrize(("version", "words"), [(None, "has no pgvector"), ("0.6.2", "has pgvector 0.6.2")])
def test_a_missing_or_old_pgvector_is_named(version, words):
    check_pgvector_version("0.10.0")
    with pytest.raises(SetupError, match=words):
        check_pgvector_version(version)


def test_processes_that_start_together_share_one_server_and_the_last_to_leave_stops_it(tmp_path, settings):
    servers = [LocalServer(tmp_path, settings.CACHE_DIR) for _ in range(3)]
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(LocalServer.join, servers))
        assert servers[0].log.read_text().count("ready to accept connections") == 1
        servers[0].leave()
        servers[1].leave()
        assert servers[2].responds()
    finally:
        for server in servers:
            server.leave()
    assert not servers[0].is_running()


def test_a_data_folder_can_be_copied_and_started_elsewhere(tmp_path):
    original, copy = Service(tmp_path / "original"), Service(tmp_path / "copy")
    original.manage("dbshell", "--", "-c", "CREATE TABLE kept AS SELECT 42")
    shutil.copytree(original.data_dir, copy.data_dir)
    assert copy.manage("dbshell", "--", "-Atc", "TABLE kept").stdout == "42\n"
