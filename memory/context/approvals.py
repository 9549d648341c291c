"""The items of a group that wait for staff. It reads only."""

from dataclasses import dataclass

from django.db.models import Prefetch

from memory.models import ProfileFact, Source, Store, TimelineEvent
from memory.models.learned import CONTRIBUTOR_ALLOWS

Item = ProfileFact | TimelineEvent


@dataclass(frozen=True)
class Waiting:
    rows: list[Item]
    """One for each member who said it, the earliest first."""
    replaces: list[Item]
    """What the group is served now, and no longer will be once this is approved."""

    @property
    def item(self) -> Item:
        return self.rows[0]

    @property
    def kind(self) -> str:
        return "fact" if isinstance(self.item, ProfileFact) else "event"

    @property
    def members(self) -> int:
        return len({row.contributor_id for row in self.rows})


def waiting_in(store: Store) -> list[Waiting]:
    """Oldest first. What a paused member said is left out until they resume."""
    sources = Prefetch("sources", Source.objects.shown().select_related("turn__conversation"))
    held = (store.facts.filter(ended=""), store.events.filter(superseded=False))
    rows: list[Item] = []
    served: list[Item] = []
    for items in held:
        rows += items.filter(CONTRIBUTOR_ALLOWS, awaits_approval=True).prefetch_related(sources)
    closing = {item_id for row in rows for item_id in row.will_close}
    for items in held:
        served += items.filter(CONTRIBUTOR_ALLOWS, awaits_approval=False, id__in=closing)
    alike: dict[object, list[Item]] = {}
    for row in sorted(rows, key=lambda row: (row.confirmed_at, row.text, row.id)):
        alike.setdefault(row.twin_key, []).append(row)
    return [
        Waiting(
            twins, list({s.twin_key: s for s in served if any(s.id in t.will_close for t in twins)}.values())
        )
        for twins in alike.values()
    ]
