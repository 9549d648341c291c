"""What a newcomer meets: the printed request, the checklist, the demo data and the API's docs."""

import re
import shlex
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from memory.api.examples import EXAMPLES
from memory.models import Account, Pal, Participant
from memory.roles import PRESET_NAMES
from portal.signin.welcome import welcome
from tests.support.api import Api, ok, work
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.traces import in_database


@pytest.fixture
def printed(db):
    return welcome("http://testserver", demo=True)


@pytest.fixture
def owner(printed):
    return client_for(add_member(Account.objects.get()))


def run_curl(command, key=""):
    words = shlex.split(command.replace("\\\n", "").replace("$THROUGHLINE_KEY", key))
    headers = dict(words[at + 1].split(": ") for at, word in enumerate(words) if word == "-H")
    headers.pop("content-type", None)
    return ok(Client().post(words[1], words[-1], content_type="application/json", headers=headers))


def checklist(client):
    return client.get("/console").context["start"]


def test_the_checklist_counts_only_what_the_user_did_and_ends_in_a_follow_up(printed, owner):
    work()
    assert checklist(owner).steps_done == 0
    assert "Tansy" in run_curl(printed[printed.index("curl ") :])["conversational_context"]
    for step in ("start", "say", "end"):
        owner.post(f"/console/playground/tutor/{step}", {"text": "I play the oboe."})
    assert "1 of 3 done" in words_of(owner.get("/console"))

    key = re.search(r"x-api-key: (\S+)'", printed)[1]
    run_curl(checklist(owner).hand_over_command, key)
    work()
    assert checklist(owner).steps_done == 2
    started = run_curl(checklist(owner).start_command, key)
    assert "vegetarian" in started["conversational_context"]
    assert checklist(owner).steps_done == 3
    context = Client().get(f"/v2/memory-stores/{started['memory_store_id']}/context", HTTP_X_API_KEY=key)
    assert "interview" in ok(context)["follow_ups"][0]["text"]


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_the_sample_gives_a_follow_up_with_any_pal_and_a_runtime_key(acme, preset):
    acme.pal("mine", role=preset, memory_mode="on")
    runtime = acme.with_key("runtime")
    store_id = run_curl(checklist(client_for(add_member(acme.account))).hand_over_command, runtime.secret)
    work()
    assert ok(runtime.get(f"/v2/memory-stores/{store_id['memory_store_id']}/context"))["follow_ups"]


def test_demo_data_is_labelled_wherever_it_is_listed(owner):
    own = Api("Default").person("anna", "guide")
    store = Participant.objects.get(tag="demo-tansy").stores.get()
    pages = ["people", "stores", "pals", "playground", "pals/tutor/role", f"stores/{store.id}"]
    labels = [words_of(owner.get(f"/console/{page}")).split().count("Demo") for page in pages]
    assert labels == [5, 5, 5, 5, 1, 1]
    assert "Demo" not in words_of(owner.get(f"/console/stores/{own.id}"))


def test_the_demo_has_measures_skills_and_a_theme_that_were_learned(owner):
    work()

    def over_time(tag):
        store = Participant.objects.get(tag=tag).stores.get()
        return words_of(owner.get(f"/console/stores/{store.id}/over-time"))

    runner, pupil = over_time("demo-barnaby"), over_time("demo-tansy")
    assert not [words for words in ("28:30", "The first was 31:40", "Themes") if words not in runner], runner
    assert not [words for words in ("Long division", "Fractions", "9/10") if words not in pupil], pupil


def test_removing_the_demo_takes_all_of_it_and_nothing_of_the_users(owner):
    ben = Api("Default").person("demo-ben", "coach")
    ben.talk("I play the oboe.")
    assert "holds demo data" in words_of(owner.get("/console"))
    going, _, staying = words_of(owner.get("/console/demo/remove")).partition("they stay")
    assert ("Tansy Example" in going, "Maya" in going, "Rowan" in staying) == (True, True, True)

    after = words_of(owner.post("/console/demo/remove", follow=True))
    assert "holds demo data" not in after
    assert list(Pal.objects.values_list("public_id", "is_demo")) == [("coach", False)]
    assert "oboe" in ben.text()
    assert "demo-tansy" not in welcome("http://testserver", demo=True)
    assert in_database("Tansy", "Barnaby", "penicillin") == []


def test_demo_data_of_an_earlier_release_is_marked_by_its_migration(printed):
    Api("Default").person("demo-ben", "guide")
    for model in (Pal, Participant):
        model.objects.update(is_demo=False)
    import_module("memory.migrations.0021_demo_marks_and_callback_receipts").mark_demo_data(apps, None)
    assert [model.objects.filter(is_demo=True).count() for model in (Pal, Participant)] == [5, 5]


def test_a_sign_in_link_names_the_port_that_is_being_served(db, settings):
    def link(*options):
        call_command("signinlink", "--account", "Default", *options, stdout=(output := StringIO()))
        return output.getvalue()

    settings.DEMO = False
    call_command("prepare", "--welcome", "http://127.0.0.1:8123", stdout=StringIO())
    assert link().startswith("http://127.0.0.1:8123/sign-in/")
    settings.PUBLIC_URL = "https://memory.example"
    assert link().startswith("https://memory.example/sign-in/")
    assert link("--url", "http://box:9/").startswith("http://box:9/sign-in/")


def test_every_example_in_the_api_docs_works_as_it_stands(acme):
    ana = acme.person("ana", "assistant")
    ana.talk("I keep bees. I have a board meeting tomorrow.")
    acme.person("guest-17", "assistant")
    ids = {
        "memory_store_id": ana.id,
        "pal_id": ana.pal,
        "platform": "retell",
        "fact_id": ana.fact("bees")["fact_id"],
        "event_id": ana.event("board")["event_id"],
        "topic_id": ana.off_limits("politics")["id"],
        "document_id": acme.account.documents.create(
            kind="url", url="https://docs.example/", status="ready", crawl_config={"depth": 1, "max_pages": 1}
        ).id,
    }
    pins = {
        "memory-stores": ana.pin("Likes tea.")["memory_id"],
        "pals": ok(acme.post("/v2/pals/assistant/pinned", {"memory": "Closed on Sundays."}))["memory_id"],
    }
    tried = 0
    for path, operations in ok(acme.get("/v2/schema"))["paths"].items():
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            for example in body.get("examples", {}).values():
                with transaction.atomic():
                    url = path.format(
                        **ids, conversation_id=ana.start().id, memory_id=pins.get(path.split("/")[2])
                    )
                    query = {"participant_tag": "ana"} if "participants" in path else {}
                    answer = acme.request(method.upper(), url, example.get("value"), **query)
                    assert answer.status_code < 300, (method, path, answer.json())
                    transaction.set_rollback(True)
                tried += 1
    assert tried >= sum(map(len, EXAMPLES.values()))
