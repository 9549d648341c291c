"""The running summary of a conversation."""

from django.db import models
from django.db.models import Q

from memory.models.conversations import Conversation, Turn
from memory.models.stores import Store


class WindowLineQuerySet(models.QuerySet["WindowLine"]):
    def written(self) -> "WindowLineQuerySet":
        return self.exclude(text="")

    def drop_written(self) -> None:
        """Delete the model's lines. The excerpts that they covered are served again."""
        if self.written().delete()[0]:
            self.filter(covered=True).update(covered=False)


class WindowLine(models.Model):
    """An excerpt, which is offsets into a turn, or a line that the language model wrote."""

    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="window_lines")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="window_lines")
    # For a written line, the first turn that it tells of.
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    # The words that an excerpt needs in front of it, such as the question that it answers.
    lead_turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="+")
    lead_start = models.PositiveIntegerField(default=0)
    lead_end = models.PositiveIntegerField(default=0)
    # The model may have drawn on any turn that it was shown, so `bump_revision` deletes all that have a text.
    text = models.TextField(blank=True)
    salience = models.FloatField()
    # A written line has taken its place.
    covered = models.BooleanField(default=False)

    objects = WindowLineQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["conversation", "-salience"], condition=Q(covered=False), name="lines_by_salience"
            )
        ]
