"""Over HTTP, through the real web server and the real django-q2 cluster."""

import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import MONDAY, messages
from tests.support.service import Service, eventually


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(
        tmp_path_factory.mktemp("loop"), THROUGHLINE_DEMO="1", THROUGHLINE_WEB_PROCESSES="2"
    ) as running:
        yield running


def learned(service, conversation_id, key=None):
    def state():
        return service.request("GET", f"/v2/conversations/{conversation_id}", key=key).json()

    eventually(lambda: state()["status"] == "consolidated")
    return service.request("GET", f"/v2/memory-stores/{state()['memory_store_id']}", key=key).json()[
        "learned"
    ]


def hand_over(service, conversation_id, line, key=None):
    body = {"pal_id": "guide", "participant_tag": conversation_id, "conversation_id": conversation_id}
    return service.request(
        "POST", "/v2/conversations", body | {"messages": messages(line), "ended": True}, key=key
    )


def test_a_conversation_is_learned_by_a_worker_and_the_next_one_follows_up(service):
    who = {"pal_id": "guide", "participant_tag": "anna"}
    first = service.request("POST", "/v2/conversations", who | {"started_at": MONDAY}).json()
    url = f"/v2/conversations/{first['conversation_id']}"
    said = messages("I have a beagle called Mortimer.", "P: Lovely!", "I have a board meeting on Thursday.")
    assert service.request("POST", f"{url}/messages", {"messages": said}).status_code == 200
    assert service.request("POST", f"{url}/end").status_code == 202
    learned(service, first["conversation_id"])
    second = service.request("POST", "/v2/conversations", who | {"started_at": "2026-03-06T09:00:00Z"}).json()
    assert "Mortimer" in second["conversational_context"]
    assert "Board meeting (Thursday 5 March, now past). Ask how it went." in second["conversational_context"]
    by_meaning = {"query": "pet dog", "kinds": ["turn"]}
    found = service.request("POST", f"/v2/memory-stores/{first['memory_store_id']}/search", by_meaning).json()
    assert (found["data"][0]["position"], found["keywords_only"]) == (0, False)


def test_the_printed_curl_gives_a_context_learned_from_the_demo_transcripts(service):
    eventually(lambda: not service.sql("SELECT 1 FROM memory_conversation WHERE status = 'pending'"))
    command = shlex.split(re.search(r"curl .*", service.log)[0])
    answer = subprocess.run([*command, "--noproxy", "*"], capture_output=True, text=True, check=True).stdout
    assert "Fractions test" in answer
    demo = "SELECT DISTINCT store_id FROM memory_timelineevent e WHERE e.kind = 'conversation'"
    demo += " AND conversation_id IN (SELECT id FROM memory_conversation WHERE public_id LIKE 'demo-%')"
    assert len(service.sql(demo)) == 5


@pytest.mark.parametrize("line", ["I play the oboe.", "i keep bees"])
def test_one_id_posted_many_times_at_once_makes_one_conversation(service, line):
    name, key = f"twice-{len(line)}", service.key
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: hand_over(service, name, line, key), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200] * 5 + [201]
    (fact,) = learned(service, name)["profile"]
    assert len(fact["sources"]) == 1


def test_two_accounts_with_the_same_names_each_hold_only_their_own(service):
    said = {service.create_key("first"): "oboe", service.create_key("second"): "banjo"}
    with ThreadPoolExecutor(2) as pool:
        answers = list(
            pool.map(lambda key: hand_over(service, "same", f"I play the {said[key]}.", key), said)
        )
    assert [answer.status_code for answer in answers] == [201, 201]
    for key, instrument in said.items():
        assert [fact["text"] for fact in learned(service, "same", key)["profile"]] == [
            f"Plays the {instrument}"
        ]
