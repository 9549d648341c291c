"""Saving the themes that a worker has found, and dismissing one for good."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from memory.access.actors import SYSTEM, Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store
from memory.errors import Conflict
from memory.forgetting.guards import theme_name_digests, theme_turn_digest
from memory.models import Audit, Origin, Source, Store, TimelineEvent, Turn
from memory.over_time.gists import gist_of
from memory.over_time.themes import THEME, settle_themes
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.text.spans import Span

_MOST_IN_A_GIST = 24


class FoundTheme(NamedTuple):
    name: str
    cited: Sequence[tuple[int, Span]]
    """Each span with its turn's id."""
    dismissal: int | None = None
    """The id of the rejection that rules it out."""


def dismiss_theme(theme: TimelineEvent, *, actor: Actor) -> None:
    """It goes, and its words stay. Hashes and a gist are kept, to know it by if it forms again."""
    if theme.kind != THEME:
        raise Conflict("Only a theme can be dismissed. Correct or forget this.", code="not_a_theme")
    sources = theme.sources.select_related("turn").order_by("-turn__said_at", "id")[:_MOST_IN_A_GIST]
    gist = ""
    with suppress(EmbedderUnavailable):
        gist = gist_of(local_embedder().embed([theme.text, *filter(None, (each.quote for each in sources))]))
    _dismiss(theme, gist, actor)


@atomic
def _dismiss(theme: TimelineEvent, gist: str, actor: Actor) -> None:
    lock_item(theme)
    store, turns = theme.store, [source.turn for source in theme.sources.select_related("turn")]
    store.rejections.create(digests=sorted(_digests(store, theme.text, turns)), gist=gist)
    record(store, Audit.THEME_DISMISSED, actor=actor, target=theme)
    store.events.filter(id=theme.id).delete()
    bump_revision(store)


@atomic
def save_themes(
    store: Store, found: Sequence[FoundTheme], *, read: Mapping[int, Turn], revision: int
) -> None:
    """`found` is what the turns in `read` gave, at that revision. Sources in other turns are left alone."""
    store_id = store.id
    if (lock_store(store).id, store.revision) != (store_id, revision):
        queue_upkeep(store)
        return
    if not store.serves_learned:
        return
    held = {theme.id: theme for theme in store.events.filter(kind=THEME).order_by("said_at", "name")}
    sources: dict[UUID | None, list[Source]] = defaultdict(list)
    for source in Source.objects.filter(event__in=list(held)):
        sources[source.event_id].append(source)
    changed = 0
    for new in found:
        turn_ids = {turn_id for turn_id, _ in new.cited}
        shared = {id: len(turn_ids.intersection(s.turn_id for s in sources[id])) for id in held}
        same = max(filter(shared.__getitem__, held), key=shared.__getitem__, default=None)
        if new.dismissal:
            _carry_on(store, new, [read[id] for id in turn_ids])
            # A merge can bring in one that the other store had dismissed, on turns that were not all read.
            if same and 2 * shared[same] >= len(turn_ids):
                sources[same] = []
            continue
        theme = held.pop(same) if same else _blank(store, read[new.cited[0][0]])
        changed += _renew(theme, new, [s for s in sources[theme.id] if s.turn_id in read])
    # One that rests on older or expired turns could not have been found again.
    unfounded = [id for id in held if all(source.turn_id in read for source in sources[id])]
    store.events.filter(id__in=unfounded).delete()
    settle_themes(store)
    if changed or unfounded:
        record(store, Audit.THEMES_RENEWED, actor=SYSTEM, themes=changed + len(unfounded))


def _blank(store: Store, first: Turn) -> TimelineEvent:
    at = first.said_at
    return TimelineEvent(store=store, kind=THEME, said_at=at, confirmed_at=at, happened_at=at)


def _renew(theme: TimelineEvent, new: FoundTheme, old: Sequence[Source]) -> bool:
    is_chosen = theme.origin == Origin.CORRECTED or theme.confirmed_by
    name = theme.text if is_chosen else new.name
    if name == theme.text and {(source.turn_id, source.span) for source in old} == set(new.cited):
        return False
    theme.version += theme.text not in ("", name)
    theme.text = theme.name = theme.given_name = name
    theme.save()
    Source.objects.filter(id__in=[source.id for source in old]).delete()
    Source.objects.bulk_create(
        Source(store=theme.store, event=theme, turn_id=turn_id, start=span.start, end=span.end)
        for turn_id, span in new.cited
    )
    return True


def _carry_on(store: Store, new: FoundTheme, turns: Iterable[Turn]) -> None:
    """A dismissal takes in later talk of its subject, so that it outlasts the words that it was made on."""
    for dismissal in store.rejections.filter(id=new.dismissal) if new.dismissal else ():
        if more := _digests(store, "", turns).difference(dismissal.digests):
            dismissal.digests += sorted(more)
            dismissal.save(update_fields=["digests"])


def _digests(store: Store, name: str, turns: Iterable[Turn]) -> set[str]:
    return {*theme_name_digests(store.account, name), *map(theme_turn_digest, turns)}
