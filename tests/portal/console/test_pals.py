from datetime import timedelta

import pytest
from django.utils import timezone

from memory.actions.retention import apply_retention
from memory.models import Pal, ProfileFact, Store, Turn
from memory.roles import PRESET_NAMES, preset
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.model_server import fact, failure, learned
from tests.support.queries import statements

NEW = "/console/pals/new"
ROLE = "/console/pals/guide/role"


@pytest.fixture
def developer(acme):
    return client_for(add_member(acme.account, "developer"))


def typed(response, **changes):
    """The page's form as a browser would send it."""
    editor = response.context["editor"]
    fields = [field for form in (editor.form, *editor.sections) for field in form]
    return {field.html_name: str(field.value() or "").replace("\n", "\r\n") for field in fields} | changes


def try_it(client, transcript, **changes):
    return words_of(
        client.post(
            NEW, typed(client.get(NEW, {"preset": "general"}), transcript=transcript, **changes) | {"try": ""}
        )
    )


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_an_untouched_preset_is_saved_with_nothing_of_its_own(developer, name):
    developer.post(NEW, typed(developer.get(NEW, {"preset": name}), name="Maya", pal_id="guide"))
    assert Pal.objects.get().role == preset(name)
    assert Pal.objects.get().overrides == {}


def test_own_parts_are_saved_and_outlive_a_change_of_preset(acme, developer):
    acme.pal("guide", role="tutor")
    own = {"objective": "Teach chess.", "never_keep": "money\r\n\r\n religion ", "transcript_days": "0"}
    developer.post(ROLE, typed(developer.get(ROLE), **own, memory_mode="opt_in"))
    developer.post(ROLE, typed(developer.get(ROLE), preset="coach", transcript_days="0"))
    pal = ok(acme.get("/v2/pals/guide"))
    assert (pal["objective"], pal["never_keep"]) == ("Teach chess.", ["money", "religion"])
    assert (pal["memory_mode"], pal["transcript_days"]) == ("opt_in", 0)
    assert Pal.objects.get().role.sections == preset("coach").sections


def test_sections_are_added_renamed_and_removed(acme, developer):
    acme.pal("guide", sections=[{"key": "openings", "title": "Openings"}, {"key": "ends", "title": "Ends"}])
    page = developer.post(ROLE, typed(developer.get(ROLE), remove_section="1"))
    page = developer.post(ROLE, typed(page, add_section=""))
    assert len(Pal.objects.get().role.sections) == 2
    developer.post(ROLE, typed(page, **{"s0-title": "First moves", "s1-title": "Openings"}))
    sections = Pal.objects.get().role.sections
    assert [(each.key, each.title) for each in sections] == [
        ("openings", "First moves"),
        ("openings_2", "Openings"),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pal_id": "guide"}, "exists already"),
        ({"pal_id": "two words"}, "begin with a letter or digit"),
        ({"keep": "rule\n" * 31}, "at most 30 lines"),
        ({"never_keep": "x" * 201}, "at most 200 characters"),
        ({"memory_days": "0"}, "greater than or equal to 1"),
        ({"s0-weight": "nan"}, "Enter a number"),
    ],
)
def test_a_bad_role_names_the_cause_and_keeps_what_was_typed(acme, developer, change, cause):
    acme.pal("guide")
    form = typed(
        developer.get(NEW, {"preset": "tutor"}), name="Maya", pal_id="maya", objective="Teach chess."
    )
    page = words_of(developer.post(NEW, form | change))
    assert cause in page
    assert "Teach chess." in page
    assert Pal.objects.count() == 1


def test_two_people_editing_one_role_get_a_conflict(acme, developer):
    acme.pal("guide")
    form = typed(developer.get(ROLE), name="Mine")
    ok(acme.patch("/v2/pals/guide", {"name": "Theirs"}))
    refused = developer.post(ROLE, form)
    assert "Someone else changed this PAL" in words_of(refused)
    assert Pal.objects.get().name == "Theirs"
    developer.post(ROLE, typed(refused))
    assert Pal.objects.get().name == "Mine"


def test_deleting_a_pal_is_previewed_and_confirmed_by_its_id(anna, developer):
    anna.talk("I live in Leeds.")
    url = "/console/pals/guide/delete"
    assert "Stores 1 Conversations 1 Facts 1" in words_of(developer.get(url))
    assert "not this PAL's ID" in words_of(developer.post(url, {"pal_id": "other"}))
    developer.post(url, {"pal_id": "guide"})
    assert not Store.objects.exists()


def test_a_trial_uses_the_unsaved_role_and_writes_nothing(developer):
    transcript = "PAL: Where do you live?\nPerson: Leeds.\nPerson: I play the oboe."
    with statements() as queries:
        assert "Plays the oboe" in try_it(developer, transcript)
        page = try_it(developer, transcript, never_keep="oboe")
    assert "Lives in Leeds" in page
    assert "Plays the oboe" not in page
    assert "Cut before saving" in page
    assert all(query.startswith("SELECT") for query in queries)


def test_a_trial_masks_secrets_before_the_model_sees_them(developer, model):
    model.reply(learned(facts=[fact("Keeps bees", "I keep bees")]), failure(401))
    messages = '[{"role": "user", "content": "I keep bees. My password is hunter2secret."}]'
    assert "Keeps bees" in try_it(developer, messages)
    assert "hunter2secret" not in model.requests[0].text
    assert "refused the key" in try_it(developer, messages)


def test_a_trial_that_cannot_run_says_why(developer):
    assert "in which the person says something" in try_it(developer, "PAL: Hello?")
    assert "not valid JSON" in try_it(developer, '[{"role": ')
    assert "at most 20,000 characters" in try_it(developer, "word " * 5000)
    assert "Objective: This field is required" in try_it(developer, "I live in Leeds.", objective="")


@pytest.fixture
def old_call(anna):
    """One conversation of 400 days ago, and one of today."""
    call = anna.talk("I live in Leeds.")
    for model in (Turn, ProfileFact):
        model.objects.update(received_at=timezone.now() - timedelta(days=400))
    anna.talk("I play the oboe.")
    return call


def test_a_preset_that_shortens_retention_is_saved_only_after_a_warning_with_counts(
    anna, developer, old_call
):
    warned = developer.post(ROLE, typed(developer.get(ROLE), preset="patient_education"))
    assert "from 730 to 30. Transcripts deleted within minutes: 1 of 2." in words_of(warned)
    assert "from no limit to 365. Facts, events and summaries deleted within minutes: 1 of" in words_of(
        warned
    )
    agreed = {"shorten": warned.context["shorten"]}
    assert "from 730 to 7" in words_of(developer.post(ROLE, typed(warned, transcript_days="7", **agreed)))
    assert Pal.objects.get().preset == "general"
    saved = developer.post(ROLE, typed(warned, **agreed), follow=True)
    assert "Being deleted now: 1 transcript and 1 memory." in saved.text
    apply_retention(timezone.now())
    assert [fact["text"] for fact in anna.facts()] == ["Plays the oboe"]
    assert Turn.objects.unexpired().count() == 1


def test_the_preset_can_be_taken_without_its_retention(developer, old_call):
    warned = developer.post(ROLE, typed(developer.get(ROLE), preset="patient_education"))
    developer.post(ROLE, typed(warned, keep_retention=""))
    role = Pal.objects.get().role
    assert (role.name, role.transcript_days, role.memory_days) == ("patient_education", 730, None)


@pytest.mark.parametrize(("days", "warns"), [("0", True), ("729", True), ("731", False), ("", False)])
def test_only_a_shorter_time_warns(developer, old_call, days, warns):
    answer = developer.post(ROLE, typed(developer.get(ROLE), transcript_days=days))
    assert (answer.status_code == 200) == warns == (Pal.objects.get().role.transcript_days == 730)
