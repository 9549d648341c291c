"""The profile and the timeline."""

import re
from datetime import datetime
from typing import Any, ClassVar
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GistIndex
from django.db import models
from django.db.models import Count, F, Q
from django.utils.timezone import now

from memory.models.conversations import Conversation, Turn
from memory.models.due_window import DUE_WINDOW, MAY_COME_DUE
from memory.models.stores import PinnedMemory, Store

_ALLERGY = re.compile(r"allerg|anaphyla|epi-?pen", re.IGNORECASE)


class Origin(models.TextChoices):
    LEARNED = "learned"
    STATED = "stated"
    CORRECTED = "corrected"
    IMPORTED = "imported"


class Basis(models.TextChoices):
    SAID = "said"
    # The PAL said it, and the person's reply affirmed it.
    AGREED = "agreed"
    # Nobody stated it, but it shows in the cited turns.
    OBSERVED = "observed"


class Form(models.TextChoices):
    NOTE = "note"
    QUOTE = "quote"


class Item(models.Model):
    """What facts and events share."""

    # In a group, each member who says a thing has a row of their own. Such twins agree in these fields.
    TWIN_FIELDS: ClassVar[tuple[str, ...]]

    class Confirmer(models.TextChoices):
        PERSON = "person"
        DEVELOPER = "developer"

    id = models.UUIDField(primary_key=True, default=uuid4)
    text = models.TextField()
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.LEARNED)
    basis = models.CharField(max_length=10, choices=Basis, default=Basis.SAID, db_default=Basis.SAID)
    form = models.CharField(max_length=10, choices=Form, default=Form.NOTE, db_default=Form.NOTE)
    # Who has looked at it and said that it is right.
    confirmed_by = models.CharField(max_length=10, choices=Confirmer, blank=True, db_default="", default="")
    # By the person. It is not served until they take that back, or it is corrected.
    marked_wrong = models.BooleanField(default=False, db_default=False)
    # A developer took this observation off the review list without confirming it.
    observation_dismissed = models.BooleanField(default=False, db_default=False)
    salience = models.FloatField(default=0.5)
    # Where it was first learned.
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")
    # In a group store, the speaker's own store: their pause and their deletions reach this item.
    contributor = models.ForeignKey(Store, models.CASCADE, null=True, related_name="+")
    # In a group that reviews what it learns: it is not served until staff approve it.
    awaits_approval = models.BooleanField(default=False, db_default=False)
    # The ids of the facts and events that it replaces or settles once it is approved.
    will_close = ArrayField(models.UUIDField(), default=list, db_default=[], blank=True)
    # When it was last stated, by the conversation's clock.
    confirmed_at = models.DateTimeField()
    # When we last heard it, by our clock. Only retention reads this.
    received_at = models.DateTimeField(default=now)
    # How many of the deliveries that held it have since been pruned.
    pruned_deliveries = models.PositiveIntegerField(default=0, db_default=0)
    version = models.PositiveIntegerField(default=1)
    # When its text last changed, by our clock. A trigger keeps it.
    reworded_at = models.DateTimeField(null=True, editable=False)
    # Where else its last correction could be made, as ids, offsets and hashes. It holds no words.
    correction_offer = models.JSONField(default=dict, db_default={}, blank=True)

    class Meta:
        abstract = True

    @property
    def twin_key(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.TWIN_FIELDS)

    @property
    def is_unconfirmed_observation(self) -> bool:
        return self.basis == Basis.OBSERVED and not self.confirmed_by


# What a person gave to a group is not served while they have paused, or withdrawn their opt-in, or their
# store is being cleared of a topic.
CONTRIBUTOR_ALLOWS = Q(contributor=None) | (
    Q(contributor__paused=False, contributor__clearing=False)
    & (~Q(contributor__pal__memory_mode="opt_in") | Q(contributor__consented_at__isnull=False))
)
SERVED_TO_GROUP = CONTRIBUTOR_ALLOWS & Q(awaits_approval=False) & ~Q(store__learning="off")

# What the review list shows. Partial indexes have the same conditions, so it reads no other rows.
_UNREVIEWED = Q(
    basis="observed", confirmed_by="", marked_wrong=False, observation_dismissed=False, awaits_approval=False
)
OBSERVED_FACT_TO_REVIEW = _UNREVIEWED & Q(ended="")
OBSERVED_EVENT_TO_REVIEW = _UNREVIEWED & Q(superseded=False)
CONFLICT_TO_REVIEW = Q(contradicts__isnull=False, ended="", awaits_approval=False) & (
    Q(dismissed_conflict=None) | ~Q(dismissed_conflict=F("contradicts"))
)


def bears_on_safety(fact: Any) -> bool:
    """For a fact, or a row of one."""
    return (fact.essential and fact.section != "identity") or _ALLERGY.search(fact.text) is not None


class FactQuerySet(models.QuerySet["ProfileFact"]):
    def current(self, at: datetime) -> "FactQuerySet":
        return self.filter(Q(valid_until=None) | Q(valid_until__gt=at), ended="")

    def unopposed(self, at: datetime) -> "FactQuerySet":
        """Without the facts that a pin in force contradicts."""
        return self.filter(Q(contradicts=None) | Q(contradicts__expires_at__lte=at))


class ProfileFact(Item):
    class Ended(models.TextChoices):
        REPLACED = "replaced"
        RETIRED = "retired"

    TWIN_FIELDS = ("text", "ended")
    CLOSING_FIELDS = ("ended", "valid_until", "replaced_by_id")

    store = models.ForeignKey(Store, models.CASCADE, related_name="facts")
    section = models.CharField(max_length=40)
    # Empty for the person themselves.
    subject = models.CharField(max_length=200, blank=True)
    attribute = models.CharField(max_length=200, blank=True)
    # Identity or safety: served before anything else that was learned.
    essential = models.BooleanField(default=False)
    # In how many conversations it was stated.
    mentions = models.PositiveIntegerField(default=1)
    valid_from = models.DateTimeField()
    # When it ended or, for a passing state, when it lapses.
    valid_until = models.DateTimeField(null=True, blank=True)
    # Apart from `replaced_by`, so that deleting the newer fact does not make this one current again.
    ended = models.CharField(max_length=10, choices=Ended, blank=True)
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="replaces")
    contradicts = models.ForeignKey(
        PinnedMemory, models.SET_NULL, null=True, blank=True, related_name="conflicts"
    )
    # The id of the pin whose conflict with it a developer has seen. One with another pin is listed anew.
    dismissed_conflict = models.UUIDField(null=True, blank=True)

    objects = FactQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(ended="") | Q(valid_until__isnull=False), name="ended_fact_has_an_end"
            ),
            models.CheckConstraint(condition=~Q(replaced_by=F("id")), name="fact_does_not_replace_itself"),
        ]
        indexes = [
            models.Index(
                fields=["-received_at", "id"], condition=OBSERVED_FACT_TO_REVIEW, name="observed_facts"
            ),
            models.Index(fields=["-received_at", "id"], condition=CONFLICT_TO_REVIEW, name="pin_conflicts"),
        ]

    @property
    def is_for_safety(self) -> bool:
        """Whether someone could come to harm if the PAL did not know it."""
        return not self.ended and bears_on_safety(self)

    @property
    def in_history(self) -> bool:
        return bool(self.ended)

    @property
    def is_over(self) -> bool:
        return self.in_history

    @property
    def dated_at(self) -> datetime:
        """A quotation's words date from when they were first said, however often it has come up since."""
        return self.valid_from if self.form == Form.QUOTE else self.confirmed_at

    def close(self, until: datetime, successor: "ProfileFact | None") -> None:
        self.ended = self.Ended.REPLACED if successor else self.Ended.RETIRED
        self.valid_until, self.replaced_by = until, successor
        self.version += 1
        self.save(update_fields=["ended", "valid_until", "replaced_by", "version"])

    def twins(self) -> FactQuerySet:
        """The store's rows that say the same and have not ended, this one included."""
        return ProfileFact.objects.filter(store=self.store_id, text=self.text, ended="")

    def is_current(self, at: datetime) -> bool:
        return not self.ended and (self.valid_until is None or self.valid_until > at)


_TRACKED = Q(kind__in=["reading", "attempt", "theme"])


class EventQuerySet(models.QuerySet["TimelineEvent"]):
    def without_summaries(self) -> "EventQuerySet":
        return self.exclude(kind__in=TimelineEvent.SUMMARY_KINDS)

    def without_tracked(self) -> "EventQuerySet":
        """Readings, attempts and themes are listed and counted only where they are asked for by kind."""
        return self.exclude(kind__in=TimelineEvent.TRACKED_KINDS)

    def served(self, kind: str) -> "EventQuerySet":
        """The readings, attempts or themes that count."""
        return self.filter(kind=kind, superseded=False, marked_wrong=False)

    def tracked_counts(self) -> dict[str, int]:
        """How many `readings`, `attempts` and `themes`."""
        counts = {f"{kind}s": Count("id", filter=Q(kind=kind)) for kind in TimelineEvent.TRACKED_KINDS}
        return self.filter(_TRACKED).aggregate(**counts)


class TimelineEvent(Item):
    class Kind(models.TextChoices):
        CONVERSATION = "conversation"
        ROLLUP = "rollup"
        PLAN = "plan"
        COMMITMENT = "commitment"
        DECISION = "decision"
        MILESTONE = "milestone"
        CHANGE = "change"
        MOMENT = "moment"
        THREAD = "thread"
        READING = "reading"
        ATTEMPT = "attempt"
        THEME = "theme"

    class Outcome(models.TextChoices):
        STRUGGLED = "struggled"
        HELPED = "helped"
        MANAGED = "managed"

    class FollowUp(models.TextChoices):
        """What has happened to it. Whether it is due or expired depends on the time asked for."""

        WAITING = "waiting"
        ASKED = "asked"
        RESOLVED = "resolved"

    class Period(models.TextChoices):
        WEEK = "week"
        MONTH = "month"
        YEAR = "year"

    SUMMARY_KINDS = (Kind.CONVERSATION, Kind.ROLLUP)
    STATED_KINDS = (
        Kind.PLAN,
        Kind.COMMITMENT,
        Kind.DECISION,
        Kind.MILESTONE,
        Kind.CHANGE,
        Kind.MOMENT,
        Kind.THREAD,
    )
    POINT_KINDS = (Kind.READING, Kind.ATTEMPT)
    TRACKED_KINDS = (*POINT_KINDS, Kind.THEME)
    TWIN_FIELDS = ("text", "starts_on", "superseded")
    CLOSING_FIELDS = ("superseded", "follow_up", "replaced_by_id")

    store = models.ForeignKey(Store, models.CASCADE, related_name="events", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    by = models.CharField(max_length=10, choices=Turn.Role, default=Turn.Role.USER)
    said_at = models.DateTimeField()
    starts_on = models.DateField(null=True, blank=True)
    ends_on = models.DateField(null=True, blank=True)
    follow_up = models.CharField(max_length=10, choices=FollowUp, blank=True)
    # False for "Don't ask". Apart from `follow_up`, which learning goes on moving, so that it can be undone.
    ask = models.BooleanField(default=True, db_default=True)
    # The person's day on which the `follow_up_due` webhook was last queued for it.
    announced_on = models.DateField(null=True, blank=True)
    # The values of `starts_on` that corrections took it away from. Its words may still give one of them.
    corrected_from = ArrayField(models.DateField(), default=list, db_default=[], blank=True)
    # For an ongoing goal: it comes due again this long after it was last talked about.
    recurs_days = models.PositiveSmallIntegerField(null=True, blank=True)
    period = models.CharField(max_length=10, choices=Period, blank=True)
    rolled_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="made_from")
    # Set when it was corrected as changed; it stays as history.
    superseded = models.BooleanField(default=False)
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="replaces")
    # In a group, "they moved it to Tuesday" takes its text from the plan that it moves, and goes with that.
    worded_by = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")

    # The rest are for the tracked kinds. Forgetting and screening read only `text`, so it must hold every
    # word of `given_name` and `helped_by`.
    happened_at = models.DateTimeField(null=True, blank=True)
    # As this one was given: "weighed in", 172, "lb".
    given_name = models.CharField(max_length=200, blank=True, default="", db_default="")
    given_value = models.FloatField(null=True, blank=True)
    given_unit = models.CharField(max_length=40, blank=True, default="", db_default="")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True, default="", db_default="")
    helped_by = models.TextField(blank=True, default="", db_default="")
    # As its series, skill or theme has them: "weight", 78.02, "kg". `memory.over_time.settling` works these
    # out again whenever one of the kind is added, changed or removed.
    name = models.CharField(max_length=200, blank=True, default="", db_default="")
    value = models.FloatField(null=True, blank=True)
    unit = models.CharField(max_length=40, blank=True, default="", db_default="")
    # When the skill is due for review, going by this attempt and those before it.
    review_on = models.DateField(null=True, blank=True)
    # When the next reading of its series, or attempt at its skill, happened. Null for the latest.
    next_at = models.DateTimeField(null=True, blank=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=Q(kind="conversation"), name="one_summary_per_conversation"
            ),
            models.CheckConstraint(condition=Q(ends_on__gte=F("starts_on")), name="event_ends_after_start"),
            models.CheckConstraint(
                condition=~_TRACKED | (Q(happened_at__isnull=False) & ~Q(name="")),
                name="tracked_event_has_name_and_time",
            ),
            models.CheckConstraint(
                condition=~Q(kind="reading") | Q(value__isnull=False, given_value__isnull=False),
                name="reading_has_a_value",
            ),
            models.CheckConstraint(
                condition=~Q(kind="attempt") | ~Q(outcome=""), name="attempt_has_an_outcome"
            ),
        ]
        indexes = [
            models.Index(fields=["store", "-said_at"], name="events_newest_first"),
            models.Index(
                fields=["-received_at", "id"], condition=OBSERVED_EVENT_TO_REVIEW, name="observed_events"
            ),
            models.Index(
                fields=["store", "kind", "name", "happened_at", "said_at", "id"],
                condition=_TRACKED,
                name="tracked",
            ),
            # Two, so that a query which does not name `next_at` can take neither in place of `tracked`.
            models.Index(
                fields=["store", "kind"], condition=_TRACKED & Q(next_at=None), name="latest_points"
            ),
            models.Index(
                fields=["store", "kind", "next_at"], condition=Q(next_at__isnull=False), name="earlier_points"
            ),
            # So that a context does not read through a long series to find the other events.
            models.Index(fields=["store", "-said_at"], condition=~_TRACKED, name="untracked"),
            GistIndex(DUE_WINDOW, condition=MAY_COME_DUE, name="follow_ups_by_due_window"),
        ]

    @property
    def is_tracked(self) -> bool:
        return self.kind in self.TRACKED_KINDS

    @property
    def in_history(self) -> bool:
        return self.superseded

    @property
    def is_over(self) -> bool:
        """Whether it is history, has been asked about or settled, or is not to be asked about."""
        closed = self.follow_up in (self.FollowUp.ASKED, self.FollowUp.RESOLVED)
        return self.superseded or closed or not self.ask

    @property
    def dated_at(self) -> datetime:
        return self.said_at

    def twins(self) -> EventQuerySet:
        """The store's rows that say the same and are not history, this one included."""
        same = TimelineEvent.objects.filter(store=self.store_id, text=self.text, starts_on=self.starts_on)
        return same.filter(superseded=False)

    def supersede(self, successor: "TimelineEvent") -> None:
        self.superseded, self.replaced_by, self.follow_up = True, successor, ""
        self.version += 1
        self.save()


class Sentence(models.Model):
    """One sentence of a summary or roll-up. The event's text is its sentences, joined."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="sentences")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, related_name="sentences")
    order = models.PositiveIntegerField()
    text = models.TextField()
    salience = models.FloatField(default=0.5)
    # For a roll-up's sentence, the summary's sentence that it repeats.
    rests_on = models.ForeignKey("self", models.CASCADE, null=True, related_name="repeats")
    # The fact or event that it tells of. A context leaves the sentence out once that no longer holds.
    about_fact = models.ForeignKey(ProfileFact, models.SET_NULL, null=True, related_name="+")
    about_event = models.ForeignKey(TimelineEvent, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["order"]


# Of a sentence.
TELLS_OF_WRONG = Q(about_fact__marked_wrong=True) | Q(about_event__marked_wrong=True)


class Offer(models.Model):
    """A follow-up that led the context of a conversation."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="offers")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, related_name="offers", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="offers")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["event", "conversation"], name="one_offer_per_call")]
