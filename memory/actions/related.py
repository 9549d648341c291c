"""Offering what is related to something forgotten. It goes only once someone has seen it and said yes."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_store
from memory.errors import Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import StoreContents
from memory.forgetting.guards import post_guard
from memory.forgetting.plan import Plan, Related
from memory.forgetting.related.refs import resolve, take_related
from memory.models import Audit, RelatedList, Store

ALL = "all"
PREVIEW_LIFE = timedelta(days=1)


@atomic
def save_offer(store: Store, about: str, related: Sequence[Related], *, unseen: bool = False) -> RelatedList:
    """Keep the list, so that "all" means what was shown. An `unseen` one waits for the next visit."""
    lock_store(store)
    store.related_lists.filter(unseen=False, created_at__lt=timezone.now() - PREVIEW_LIFE).delete()
    refs = [entry.ref for entry in related]
    _offers(store, about).filter(refs=refs, unseen=unseen).delete()
    return store.related_lists.create(about=_digest(store, store.id, about), refs=refs, unseen=unseen)


def offer_unseen(plan: Plan, subject: str, related: Sequence[Related]) -> RelatedList | None:
    """After a spoken request. What an earlier request about the subject left stays on the list."""
    earlier = unseen_offer(plan.store, subject)
    still = resolve(plan.contents, earlier.refs) if earlier else []
    plan.related = list({e.ref: e for e in (*still, *related) if e.owner.id not in plan.items}.values())
    if earlier:
        earlier.delete()
    return save_offer(plan.store, subject, plan.related, unseen=True) if plan.related else None


def unseen_offer(store: Store, subject: str) -> RelatedList | None:
    return _offers(store, subject).filter(unseen=True).first()


def chosen_refs(store: Store, about: str, also: Sequence[str], preview: Callable[[], Plan]) -> list[str]:
    """The refs that `also` stands for. If there has been no preview, one is made now."""
    if not also:
        return []
    lists = list(_offers(store, about).filter(unseen=False, created_at__gte=timezone.now() - PREVIEW_LIFE))
    offered = [each.refs for each in lists] or [[entry.ref for entry in preview().related]]
    if list(also) == [ALL]:
        return offered[0]
    if unknown := set(also).difference(*offered):
        raise Refused(
            f"{min(unknown)[:60]!r} is not the ref of anything that the preview lists as related. "
            "Nothing was forgotten.",
            field="also",
        )
    return list(also)


def drop_offers(store: Store, about: str) -> None:
    _offers(store, about).filter(unseen=False).delete()


def unseen_related(store: Store) -> list[Related]:
    """What spoken requests left for the person to decide on, as far as it is still there."""
    lists = store.related_lists.filter(unseen=True).order_by("created_at")
    refs = [ref for each in lists for ref in each.refs]
    return resolve(StoreContents(store), refs) if refs else []


@atomic
def answer_unseen(store: Store, *, forget: Sequence[str], shown: Sequence[str], actor: Actor) -> Plan:
    """Forget some of `unseen_related`. The others that were `shown` stay, and are not offered again."""
    lock_store(store)
    waiting = set()
    for each in store.related_lists.filter(unseen=True):
        waiting.update(each.refs)
        each.refs = [ref for ref in each.refs if ref not in {*shown, *forget}]
        each.save(update_fields=["refs"])
    store.related_lists.filter(unseen=True, refs=[]).delete()
    if kept := waiting.intersection(shown).difference(forget):
        record(store, Audit.RELATED_KEPT, actor=actor, kept=len(kept))
    return forget_related(store, [ref for ref in forget if ref in waiting], actor=actor)


@atomic
def forget_related(store: Store, refs: Sequence[str], *, actor: Actor) -> Plan:
    """The caller has checked that the refs were offered."""
    plan = Plan(StoreContents(lock_store(store)))
    if entries := resolve(plan.contents, refs):
        record(
            store, Audit.RELATED_FORGOTTEN, actor=actor, target=None, **take_related(plan, entries).counts()
        )
        apply_plan(plan)
        post_guard(store, plan.guarded)
    return plan


def _offers(store: Store, about: str) -> QuerySet[RelatedList]:
    digests = [_digest(store, made_in, about) for made_in in store.all_ids]
    return store.related_lists.filter(about__in=digests).order_by("-created_at")


def _digest(store: Store, made_in: UUID, about: str) -> str:
    return store.account.keyed_hash(f"related to {made_in}", about.casefold())
