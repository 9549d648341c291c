import stat

import pytest

from tests.support.service import Service, eventually

SAID = "I keep bees on the roof of the old brewery."


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("original")) as service:
        call = {"pal_id": "coach", "participant_tag": "ines", "conversation_id": "call-1", "ended": True}
        call["messages"] = [{"role": "user", "content": SAID}]
        service.store = service.request("POST", "/v2/conversations", call).json()["memory_store_id"]
        eventually(
            lambda: service.request("GET", "/v2/conversations/call-1").json()["status"] == "consolidated"
        )
        service.backup = service.folder / "throughline.backup"
        result = service.manage("backup", service.backup)
        assert result.returncode == 0, result.stderr
        yield service


def answers(service, original):
    store = f"/v2/memory-stores/{original.store}"
    learned = service.request("GET", f"{store}/learned", key=original.key).json()
    hits = service.request("POST", f"{store}/search", {"query": "beekeeping"}, key=original.key).json()
    return learned, [hit["text"] for hit in hits["data"]]


def test_a_backup_restored_on_another_machine_gives_the_same_answers_to_the_same_key(original, tmp_path):
    copy = Service(tmp_path)
    result = copy.manage("restore", original.backup)
    assert result.returncode == 0, result.stderr
    with copy:
        assert answers(copy, original) == answers(original, original)
        assert SAID in answers(copy, original)[1]


def test_only_its_owner_can_read_a_backup(original):
    assert stat.S_IMODE(original.backup.stat().st_mode) == 0o600


def test_a_backup_to_a_missing_folder_says_so(original):
    assert "cannot be written" in original.manage("backup", "no/such/folder/file").stderr


def test_a_restore_is_refused_while_the_service_runs(original):
    assert "already running" in original.manage("restore", "--replace", original.backup).stderr


def test_a_restore_replaces_data_only_when_told_to_and_only_with_a_whole_backup(original, tmp_path):
    other = Service(tmp_path)
    other.create_key("lodger")
    whole = original.backup.read_bytes()
    (tmp_path / "cut-short").write_bytes(whole[:-200])
    (tmp_path / "letter").write_text("Dear Ines")

    def accounts():
        return other.manage("dbshell", "--", "-Atc", "SELECT name FROM memory_account").stdout.split()

    assert "add --replace" in other.manage("restore", original.backup).stderr
    assert "not a Throughline backup" in other.manage("restore", "--replace", "letter").stderr
    assert "nothing was changed" in other.manage("restore", "--replace", "cut-short").stderr
    assert accounts() == ["lodger"]
    assert other.manage("restore", "--replace", original.backup).returncode == 0
    assert "acme" in accounts()
    assert "lodger" not in accounts()
