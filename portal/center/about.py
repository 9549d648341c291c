"""About you: the facts, by section."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Max
from django.http import HttpResponse
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.forgetting import withhold_name
from memory.actions.related import unseen_related
from memory.context.names import recorded_name
from memory.models import Conversation, ProfileFact, Store
from portal.center.beliefs import Belief, BeliefSection, load_beliefs, personal
from portal.center.gate import CenterRequest, center_view, done, show
from portal.center.timeline import agenda_of

AGENDA = 2
SETTLED = (Conversation.Status.CONSOLIDATED, Conversation.Status.NOT_SAVED)


@center_view("GET")
def about(request: CenterRequest, store: Store) -> HttpResponse:
    beliefs = load_beliefs(store)
    agenda = agenda_of(store, personal(beliefs, "event"))
    talks = store.conversations.filter(turn_count__gt=0)
    return show(
        request,
        "about",
        **profile_of(store, beliefs),
        agenda=agenda[:AGENDA],
        more_agenda=len(agenda[AGENDA:]),
        talks=talks.aggregate(count=Count("id"), last=Max("started_at")),
        unprocessed=talks.exclude(status__in=SETTLED).count(),
        to_review=len({entry.ref for entry in unseen_related(store)}),
    )


@center_view("POST")
def do_not_use_name(request: CenterRequest, store: Store) -> HttpResponse:
    withhold_name(store, actor=PERSON)
    return done(request, _("That name will not be used."), "about")


def profile_of(store: Store, beliefs: Sequence[Belief]) -> dict[str, Any]:
    role, facts = store.pal.role, personal(beliefs, "fact")
    by_key: dict[str, list[Belief]] = {section.key: [] for section in role.sections}
    for belief in facts:
        if belief.current and isinstance(belief.item, ProfileFact):
            by_key.setdefault(belief.item.section, []).append(belief)
    by_group: dict[str, list[Belief]] = {}
    for belief in beliefs:
        if belief.item.contributor_id:
            by_group.setdefault(belief.group_tag, []).append(belief)
    titles = {key: role.section(key).own_title or role.section(key).title for key in by_key}
    served = (
        belief.item
        for belief in facts
        if belief.current and not (belief.overridden or belief.item.marked_wrong)
    )
    return {
        "recorded_name": recorded_name(store, served),
        "sections": [BeliefSection(titles[key], found) for key, found in by_key.items() if found],
        "groups": [BeliefSection(tag, found) for tag, found in sorted(by_group.items())],
        "past": [belief for belief in facts if not belief.current],
    }
