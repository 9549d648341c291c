import os

import pytest
from django.db import connection

from config import environment
from config.errors import SetupError
from config.supervisor import Address, child_environment
from tests.support.service import Service


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("THROUGHLINE_RATE_LIMIT", "lots"),
        ("THROUGHLINE_PUBLIC_URL", "memory.example.com"),
        ("THROUGHLINE_DATA_DIR", os.devnull),
        ("DATABASE_URL", "sqlite:///memory.db"),
        ("DATABASE_URL", "not an address"),
    ],
)
def test_a_bad_variable_gets_one_sentence_that_names_it(tmp_path, name, value):
    result = Service(tmp_path).manage("check", **{name: value})
    [sentence] = result.stderr.splitlines()
    assert name in sentence
    assert result.returncode == 1


def test_the_deployment_check_is_clean_behind_an_https_proxy(tmp_path):
    service = Service(tmp_path, THROUGHLINE_PUBLIC_URL="https://memory.example.com")
    result = service.manage("check", "--deploy", "--fail-level", "WARNING")
    assert result.returncode == 0, result.stderr


def test_each_data_folder_makes_its_own_secret_key_once(tmp_path):
    first = environment.secret_key(tmp_path / "one")
    assert environment.secret_key(tmp_path / "one") == first
    assert environment.secret_key(tmp_path / "two") != first


def test_options_in_the_database_address_win_over_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://me@db.example/memory?sslmode=require&connect_timeout=9")
    options = environment.database(tmp_path)["OPTIONS"]
    assert (options["sslmode"], options["connect_timeout"]) == ("require", 9)


def test_a_socket_named_in_the_query_reaches_psql_and_pg_dump(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://me@/memory?host=/run/db&port=6000")
    arguments, _ = connection.client.settings_to_cmd_args_env(environment.database(tmp_path), [])
    assert " ".join(arguments).endswith("-U me -h /run/db -p 6000 memory")


@pytest.mark.parametrize(
    ("host", "public_url", "names"),
    [
        ("127.0.0.2", "", ["127.0.0.2"]),
        ("0.0.0.0", "", ["*"]),
        ("::", "https://memory.example.com", ["[::1]"]),
        ("192.0.2.7", "https://memory.example.com", ["192.0.2.7"]),
    ],
)
def test_any_host_name_is_taken_only_on_a_network_with_no_name_given(settings, host, public_url, names):
    settings.PUBLIC_URL = public_url
    assert child_environment(Address(host, 8000))["THROUGHLINE_ALLOWED_HOSTS"].split() == names


def test_a_port_that_cannot_exist_is_named():
    with pytest.raises(SetupError, match="no port 70000"):
        Address("127.0.0.1", 70_000).listen()
