"""A merge moves every foreign key by itself. That is not always enough, so each one has been thought about.

If this fails for a new column: can two merged stores break a unique constraint on it? Is anything in its
table hashed with the store's id? Handle that in memory/actions/merging_stores.py, and then list it here.
"""

from django.apps import apps

from memory.actions.merging_stores import links_to
from memory.models import Participant, PinnedMemory, ProfileFact, Store, TimelineEvent

TO_A_STORE = {
    "only moved": """AuditReason.store CenterLink.store CenterVisit.store Delivery.store Flag.store
        Offer.store Passage.store RejectedObservation.store Sentence.store Source.store Turn.store
        Overtaking.store Conversation.store ProfileFact.contributor TimelineEvent.contributor
        WindowLine.store""",
    "compared with the other store's": """OffLimitsTopic.store Pause.store PinnedMemory.store
        ProfileFact.store TimelineEvent.store ConsolidationRun.store""",
    "hashed with the store's id": "ForgetGuard.store RelatedList.store",
    "never a merged person's": "Conversation_groups.store Playground.store",
}
TO_A_PARTICIPANT = {
    "moved": "Participant.merged_into Store.participant",
    "left to expire within minutes": "CenterCode_people.participant",
}
TO_A_REPEAT = {
    "moved to what says the same": """Offer.event ProfileFact.contradicts ProfileFact.replaced_by Source.event
        Source.fact Sentence.about_event Sentence.about_fact TimelineEvent.replaced_by""",
    "moved, less the same flagger's": "Flag.event Flag.fact",
    "deleted with it": "Passage.event Passage.fact",
    "only of summaries and in groups": "Sentence.event TimelineEvent.rolled_into TimelineEvent.worded_by",
}
PLAIN_IDS = {"looked up through Store.former_ids": "AuditEntry.store_id ImportRecord.store_id"}
OWN_COLUMNS = {
    "the stricter, or the later": """Store.paused Store.consented_at Store.consent_given_by
        Store.outreach Store.outreach_declined
        Store.name_withheld Store.reset_at Store.last_conversation_at Store.timezone""",
    "worked out anew": """Store.revision Store.clearing Store.needs_upkeep Store.former_ids
        Participant.search_text""",
    "the target's": "Store.id Store.lot Store.created_at Participant.id Participant.tag",
    "the target's, or else the source's": """Participant.name Participant.email Participant.phone
        Participant.timezone""",
    "the same on both sides": "Store.group_tag Store.learning Participant.is_demo",
}


def listed(handling):
    return {name for names in handling.values() for name in names.split()}


def name_of(field):
    return f"{field.model.__name__}.{field.name}"


def linked_to(*models):
    return {name_of(link.field) for model in models for link in links_to(model)}


def plain_columns(*models):
    return {name_of(field) for model in models for field in model._meta.fields if not field.is_relation}


def test_merging_handles_every_table_that_names_a_store_or_a_person():
    assert linked_to(Store) == listed(TO_A_STORE)
    assert linked_to(Participant) == listed(TO_A_PARTICIPANT)
    ids = ("store_id", "store_ids", "participant_id", "person_id", "participant_tag")
    assert {name for name in plain_columns(*apps.get_models()) if name.endswith(ids)} == listed(PLAIN_IDS)


def test_merging_handles_every_table_that_names_a_pin_a_fact_or_an_event():
    assert linked_to(PinnedMemory, ProfileFact, TimelineEvent) == listed(TO_A_REPEAT)


def test_merging_handles_every_column_of_a_store_and_of_a_person():
    assert plain_columns(Store, Participant) == listed(OWN_COLUMNS)
