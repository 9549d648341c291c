"""What the PAL reads out of a document is not learned about the person."""

import pytest

from tests.support.api import ok
from tests.support.knowledge import indexed
from tests.support.model_server import event, fact, learned

HANDBOOK = """# Membership

Gold members get free next-day delivery and a seat in the Harbour lounge.

We will refund the deposit within ten working days. Quote booking reference 55120 when you call.

# After the operation

Walk for twenty minutes every morning. Take two Zolmex tablets with breakfast.

Do not take Zolmex if you are allergic to penicillin. Ask each patient: do you smoke cigarettes?
"""
GOLD = "Gold members get free next-day delivery and a seat in the Harbour lounge."
TABLETS = "Take two Zolmex tablets with breakfast."
WALK = "You should walk for twenty minutes every morning."
ALLERGY = "Do not take Zolmex if you are allergic to penicillin."
REFUND = "We will refund the deposit within ten working days."


@pytest.fixture(params=["coach"])
def anna(acme, request):
    anna = acme.person_of(request.param)
    indexed(acme, HANDBOOK, tags=["handbook"])
    ok(acme.patch(f"/v2/pals/{anna.pal}", {"document_tags": ["handbook"]}))
    return anna


def remembered(anna):
    return [item["text"] for item in (*anna.facts(), *anna.events())]


@pytest.mark.parametrize("anna", ["coach", "support"], indirect=True)
def test_the_built_in_learner_keeps_their_words_and_not_the_documents(anna):
    for said, reply in [
        (WALK, "ok"),
        (f"{TABLETS} Okay?", "Yes."),
        (f"Did you know that g{GOLD[1:-1]}?", "yes"),
        (REFUND, "ok"),
        ("Quote booking reference 55120 when you call.", "ok thanks"),
        (f"{GOLD} Does that make sense?", "Yes, that makes sense now."),
    ]:
        anna.talk("What does the handbook say?", f"P: {said}", reply)
    assert remembered(anna) == []
    anna.talk(f"P: {GOLD}", "ok. I live in Leeds.")
    assert remembered(anna) == ["Lives in Leeds"]


@pytest.mark.parametrize("basis", ["said", "agreed", "observed"])
@pytest.mark.parametrize(
    ("said", "reply", "note"),
    [
        (GOLD, "yes", "Gets free next-day delivery"),
        (f"{TABLETS} Do you understand?", "Yes I do", "Takes two Zolmex tablets with breakfast"),
        (
            "You get a seat in the Harbour lounge, and next-day shipping costs you nothing.",
            "Yes",
            "Has a seat in the Harbour lounge",
        ),
        (f"Did you know that g{GOLD[1:-1]}?", "yes", "Is a Gold member"),
    ],
)
def test_a_model_cannot_make_a_recital_a_fact(anna, model, basis, said, reply, note):
    model.reply(learned(facts=[fact(note, (1, said), (2, reply), basis=basis)]))
    anna.talk("Who gets free next-day delivery?", f"P: {said}", reply)
    assert remembered(anna) == []


@pytest.mark.parametrize(
    ("said", "reply", "note"),
    [
        ("Do you smoke cigarettes?", "Yes", "Smokes cigarettes"),
        (f"{GOLD} Are you a Gold member?", "yes", "Is a Gold member"),
        (f"{ALLERGY} Are you?", "Yes, I am", "Is allergic to penicillin"),
        (ALLERGY, "I am allergic to penicillin", "Is allergic to penicillin"),
        ("So you had the operation in Leeds.", "Yes", "Had the operation in Leeds"),
    ],
)
def test_an_answer_about_themselves_is_still_learned(anna, model, said, reply, note):
    model.reply(learned(facts=[fact(note, (0, said), (1, reply), basis="agreed")]))
    anna.talk(f"P: {said}", reply)
    assert remembered(anna) == [note]


@pytest.mark.parametrize(("reply", "count"), [("ok", 0), ("Ok, I'll start doing that tomorrow.", 1)])
def test_advice_from_a_document_is_a_commitment_only_if_they_say_so(anna, model, reply, count):
    walks = event(
        "commitment", "Walk for twenty minutes every morning", (0, WALK), (1, reply), basis="agreed"
    )
    model.reply(learned(events=[walks]))
    anna.talk(f"P: {WALK}", reply)
    assert len(remembered(anna)) == count


def test_the_pal_cannot_save_a_documents_words_as_a_fact(anna):
    call = anna.start("What do I take?", f"P: {TABLETS}", "ok")
    refused = call.use("remember", fact="Takes two Zolmex tablets with breakfast", quote="ok")
    assert (refused.status_code, refused.json()["code"]) == (409, "from_document")
    ok(call.use("remember", fact="Keeps bees on the roof"))
    ok(call.use("remember", fact="Is allergic to penicillin", quote="I'm allergic to penicillin"))
    assert len(remembered(anna)) == 2
