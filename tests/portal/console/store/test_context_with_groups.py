"""A group member's Context tab has the text that their call would get."""

import pytest

from memory.models import ProfileFact
from tests.support.api import ok
from tests.support.console import Staff


@pytest.fixture
def groups(acme, anna):
    chess, class_3b = acme.group("chess"), acme.group("3b")
    chess.pin("Boards are in room 9")
    class_3b.pin("Never mention beekeeping")
    ok(acme.post(f"{class_3b.url}/profile", {"text": "The class is studying volcanoes"}))
    anna.talk("Hello.", group_tags=["chess"])
    anna.talk("I live in Leeds.", group_tags=["3b"])
    return chess, class_3b


def test_it_starts_with_the_groups_of_the_latest_call_and_others_can_be_chosen(anna, groups, developer):
    def shown(**query):
        return developer.get("/context", **query).context["text"]

    assert "volcanoes" in shown()
    assert shown() == anna.text(group_tags="3b")
    assert shown(groups=[group.id for group in groups]) == anna.start(group_tags=["chess", "3b"]).context
    assert shown(chosen=1) == anna.text()


def test_a_group_that_the_person_is_not_in_cannot_be_chosen(rival, groups, developer):
    assert "Select a valid choice" in developer.read("/context", groups=rival.group("3b").id)


def test_support_gets_a_groups_pins_masked_and_the_group_records_the_visit(anna, groups):
    anna.off_limits("beekeeping")
    page = Staff(anna, "support").with_reason().read("/context")
    assert "volcanoes" in page
    assert "beekeeping" not in page
    assert ok(anna.api.get(f"{groups[1].url}/audit"))["data"][0]["action"] == "store.viewed"


def test_support_needs_a_reason_in_the_group_to_read_what_no_call_gets(anna, groups, developer):
    ProfileFact.objects.filter(text__contains="volcanoes").update(awaits_approval=True)
    assert "volcanoes" in developer.read("/context")
    support = Staff(anna, "support").with_reason()
    assert "volcanoes" not in support.read("/context")
    assert "open the group and give a reason: 3b" in support.read("/context")
    Staff(groups[1], "support").with_reason()
    assert "volcanoes" in support.read("/context")
