"""About you: the facts, by section."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Count, Max
from django.http import HttpResponse
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.forgetting import withhold_name
from memory.actions.related import unseen_related
from memory.context.names import recorded_name
from memory.models import Conversation, ProfileFact, Store, TimelineEvent
from portal.center.beliefs import Belief, BeliefSection, add_words, load_beliefs, personal
from portal.center.gate import CenterRequest, center_view, done, show
from portal.center.notes import notes_of
from portal.center.timeline import agenda_of
from portal.common.tracks import count_tracks

AGENDA = 2
LATEST = 5
GROUPS = 5
ROWS = 40
SETTLED = (Conversation.Status.CONSOLIDATED, Conversation.Status.NOT_SAVED)


@center_view("GET")
def about(request: CenterRequest, store: Store) -> HttpResponse:
    beliefs = load_beliefs(store)
    agenda = agenda_of(store, personal(beliefs, "event"))
    profile = _first_of_each(profile_of(store, beliefs))
    # With no facts to show, what is remembered is on the timeline.
    latest = [] if profile["sections"] else _latest_events(beliefs, apart_from=agenda)
    parts = [*profile["sections"], *profile["groups"], profile["past"]]
    add_words(store, [*agenda[:AGENDA], *latest, *(belief for part in parts for belief in part.listed)])
    talks = store.conversations.filter(turn_count__gt=0)
    return show(
        request,
        "about",
        **profile,
        latest=latest,
        tracks=count_tracks(store),
        has_notes=any(notes_of(store).values()),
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


def _first_of_each(profile: dict[str, Any]) -> dict[str, Any]:
    """Each part of the page gets the same room, and as much as keeps the page within its rows."""
    sections, groups, past = profile["sections"], profile["groups"][:GROUPS], profile["past"]

    def rows(room: int) -> int:
        listed = (belief for part in (*sections, *groups, past) for belief in part.beliefs[:room])
        return sum(1 + len(belief.latest_earlier) for belief in listed)

    room = max((room for room in range(ROWS + 1) if rows(room) <= ROWS), default=0)
    return profile | {
        "sections": [replace(section, room=room) for section in sections],
        "groups": [replace(group, room=room) for group in groups],
        "more_groups": len(profile["groups"]) - len(groups),
        "past": replace(past, room=room),
    }


def _latest_events(beliefs: Sequence[Belief], apart_from: Sequence[Belief]) -> list[Belief]:
    taken = {belief.item.id for belief in apart_from}
    events = (belief for belief in personal(beliefs, "event") if belief.item.id not in taken)
    told = (belief for belief in events if belief.event.kind != TimelineEvent.Kind.ROLLUP)
    return sorted(told, key=lambda belief: belief.is_summary)[:LATEST]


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
        "known_by_phone": _is_known_by_phone(store),
        "sections": [
            BeliefSection(titles[key], found, f"section-{key}") for key, found in by_key.items() if found
        ],
        "groups": [BeliefSection(tag, found, "shared") for tag, found in sorted(by_group.items())],
        "past": BeliefSection(
            _("No longer true"), [belief for belief in facts if not belief.current], "past"
        ),
    }


def _is_known_by_phone(store: Store) -> bool:
    person = store.participant
    if not (person and person.phone) or person.shares_phone:
        return False
    return store.pal.connections.filter(inbound=True).exists()
