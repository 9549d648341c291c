"""The words that facts and events rest on, and which words overtook which."""

from django.db import models
from django.db.models import F, Q

from memory.models.conversations import Turn
from memory.models.learned import ProfileFact, Sentence, TimelineEvent
from memory.models.stores import Store
from memory.text.spans import Span


class SourceQuerySet(models.QuerySet["Source"]):
    def shown(self) -> "SourceQuerySet":
        """Without those that a correction withdrew."""
        return self.filter(withdrawn=False)

    def without_themes(self) -> "SourceQuerySet":
        """A theme cites words without stating what they state."""
        return self.exclude(event__kind=TimelineEvent.Kind.THEME)


class Source(models.Model):
    """A span of a turn. The quote is read from the turn, so the words are stored once."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="sources")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="sources")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    fact = models.ForeignKey(ProfileFact, models.CASCADE, null=True, related_name="sources")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, null=True, related_name="sources")
    sentence = models.ForeignKey(Sentence, models.CASCADE, null=True, related_name="sources")
    # Words that a correction called wrong. Never shown as a source; kept so that forgetting finds them.
    withdrawn = models.BooleanField(default=False)

    objects = SourceQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(fact__isnull=True) ^ Q(event__isnull=True), name="source_backs_one_item"
            ),
            models.CheckConstraint(condition=Q(end__gt=F("start")), name="source_is_not_empty"),
        ]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def quote(self) -> str | None:
        """None once the transcript has expired."""
        return None if self.turn.expired else self.span.of(self.turn.text)


class Overtaking(models.Model):
    """Words of one turn that the words of a later one have overtaken. Like a source, it is only offsets."""

    class Reason(models.TextChoices):
        CHANGED = "changed"
        SETTLED = "settled"
        # No learner said so. A classifier took the later words for news of the earlier ones.
        LIKELY = "likely"

    store = models.ForeignKey(Store, models.CASCADE, related_name="overtakings")
    reason = models.CharField(max_length=10, choices=Reason)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="overtakings", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    later = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    later_start = models.PositiveIntegerField()
    later_end = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["turn", "start", "later"],
                name="one_overtaking_per_pair",
            ),
            models.CheckConstraint(condition=~Q(later=F("turn")), name="turn_does_not_overtake_itself"),
        ]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def later_span(self) -> Span:
        return Span(self.later_start, self.later_end)
