import signal
import socket
import stat

import pytest

from tests.support.service import Service, eventually, free_port


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    # Too long a path for a socket, and with a space in it.
    folder = tmp_path_factory.mktemp("start") / ("a long way down " * 7).strip()
    with Service(folder, THROUGHLINE_METRICS_TOKEN="metrics-token", THROUGHLINE_WEB_PROCESSES="2") as running:
        yield running


def refusal(result):
    """The one line with which a command gave up."""
    assert result.returncode == 1
    [sentence] = result.stderr.strip().splitlines()
    return sentence


def test_it_serves_as_soon_as_it_has_printed_its_address(service):
    assert service.url in service.log
    assert service.fetch("/healthz").status_code == 200
    assert service.request("GET", "/v2/memory-stores").json() == {"data": [], "total_count": 0}


def test_static_files_are_served_with_no_build_step(service):
    assert service.fetch("/static/rest_framework/css/default.css").status_code == 200


def test_it_listens_on_loopback_alone_and_answers_to_no_other_name(service):
    listening = {
        connection.laddr
        for process in service.processes()
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }
    assert listening == {("127.0.0.1", service.port)}
    assert service.fetch("/v2/pals", headers={"Host": "rebound.example"}).status_code == 400


def test_the_data_folder_and_its_secret_key_are_private(service):
    assert stat.S_IMODE(service.data_dir.stat().st_mode) == 0o700
    assert stat.S_IMODE((service.data_dir / "secret-key").stat().st_mode) == 0o600


def test_postgresql_never_runs_as_root(service):
    users = {process.uids().effective for process in service.processes("bin/postgres")}
    assert len(users) == 1
    assert 0 not in users


def test_dbshell_passes_its_arguments_to_psql_and_leaves_the_server_running(service):
    assert service.manage("dbshell", "--", "-Atc", "SELECT current_database()").stdout == "throughline\n"
    assert service.sql("SELECT 1") == [(1,)]


def test_a_second_start_on_the_same_data_folder_is_refused(service):
    sentence = refusal(service.manage("start", "--port", str(free_port())))
    assert "already running" in sentence
    assert f"process {service.process.pid}" in sentence
    assert service.is_healthy()


def test_metrics_add_up_every_web_process(service):
    for _ in range(20):
        service.request("GET", "/v2/pals")
    page = service.fetch("/metrics", headers={"Authorization": "Bearer metrics-token"}).text
    assert 'throughline_request_seconds_count{method="GET",route="/v2/pals",status="200"} 20.0' in page


def test_no_log_holds_a_path_a_query_or_a_malformed_request(service):
    service.request("GET", "/v2/memory-stores?participant_tag=marmalade")
    service.fetch("/marmalade")
    service.fetch("/v2/pals", headers={"Host": "marmalade.example"})
    with socket.create_connection(("127.0.0.1", service.port)) as raw:
        raw.sendall(b"GET /marmalade HTTP/marmalade\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    with pytest.raises(Exception, match="marmalade"):
        service.sql("SELECT 'marmalade'::integer")
    assert '"route": "/v2/memory-stores"' in service.log
    assert "Invalid request" in service.log
    assert "marmalade" not in service.log
    assert "marmalade" not in (service.data_dir / "postgresql" / "server.log").read_text()


def test_a_taken_port_gets_one_sentence(service, tmp_path):
    sentence = refusal(Service(tmp_path).manage("start", "--port", str(service.port)))
    assert f"Port {service.port} is already in use" in sentence


@pytest.mark.parametrize("command", [["start", "--only", "workers"], ["migrate"], ["dbshell"]])
def test_an_unreachable_database_gets_one_sentence_without_the_password(tmp_path, command):
    url = f"postgres://me:hunter2@127.0.0.1:{free_port()}/memory"
    sentence = refusal(Service(tmp_path, DATABASE_URL=url).manage(*command))
    assert "The database cannot be reached" in sentence
    assert "hunter2" not in sentence


def test_a_database_user_who_cannot_turn_pgvector_on_is_told_whom_to_ask(service, tmp_path):
    service.sql("CREATE ROLE lodger LOGIN")
    service.sql("CREATE DATABASE lodgings OWNER lodger")
    url = service.database_url.replace("throughline@/throughline", "lodger@/lodgings")
    sentence = refusal(Service(tmp_path, DATABASE_URL=url).manage("start", "--only", "workers"))
    assert "have a superuser run CREATE EXTENSION vector" in sentence


def test_ctrl_c_stops_every_process_and_the_next_start_has_the_same_data(service):
    key, secret = service.key, (service.data_dir / "secret-key").read_text()
    assert service.processes("postgres")
    assert service.stop(signal.SIGINT) == 0
    assert service.processes() == []
    service.start()
    assert service.request("GET", "/v2/pals", key=key).status_code == 200
    assert (service.data_dir / "secret-key").read_text() == secret


def test_sigterm_during_the_first_start_leaves_nothing_running(tmp_path):
    service = Service(tmp_path)
    try:
        service.launch()
        eventually(lambda: service.processes("prepare"))
        assert service.stop() == 0
        assert service.processes() == []
    finally:
        service.close()


def test_with_no_embedding_model_it_says_so_and_serves(tmp_path):
    with Service(tmp_path, THROUGHLINE_MODELS_DIR=str(tmp_path / "none"), HF_HUB_OFFLINE="1") as service:
        assert "searches by keyword alone" in service.log
        assert service.is_healthy()


def test_a_key_can_be_made_before_the_first_start_and_no_server_is_left(tmp_path):
    service = Service(tmp_path)
    assert len(service.create_key("early").split()) == 1
    assert not (service.data_dir / "postgresql" / "cluster" / "postmaster.pid").exists()


def test_a_request_that_the_web_server_itself_refuses_is_answered_in_json(service):
    answer = service.fetch("/v2/participants?participant_tag=" + "x" * 9000)
    assert (answer.status_code, answer.json()["code"]) == (414, "invalid")
    assert "too large" in answer.json()["error"]
