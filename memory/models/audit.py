"""Who did or viewed what, and when. A database trigger refuses to change or delete an entry."""

from django.db import models
from django.utils.timezone import now

from memory.models.stores import Store
from memory.models.tenancy import Account


class Audit(models.TextChoices):
    ACCOUNT_CREATED = "account.created"
    ACCOUNT_CHANGED = "account.changed"
    AUDIT_EXPORTED = "audit.exported"
    MEMBER_INVITED = "member.invited"
    MEMBER_JOINED = "member.joined"
    MEMBER_CHANGED = "member.changed"
    MEMBER_REMOVED = "member.removed"
    CREDENTIALS_SET = "member.credentials_set"
    CREDENTIALS_RESET = "member.credentials_reset"
    INVITATION_WITHDRAWN = "invitation.withdrawn"
    SIGN_IN_LINK_ISSUED = "sign_in_link.issued", "Sign-in Link Issued"
    SIGN_IN_LINK_USED = "sign_in_link.used", "Sign-in Link Used"
    MFA_REQUIRED = "mfa.required", "MFA Required"
    MFA_MADE_OPTIONAL = "mfa.made_optional", "MFA Made Optional"
    KEY_CREATED = "key.created"
    KEY_REVOKED = "key.revoked"
    KEY_CALLS_CUT_OFF = "key.calls_cut_off"
    PAL_CREATED = "pal.created", "PAL Created"
    PAL_CHANGED = "pal.changed", "PAL Changed"
    PAL_CONNECTED = "pal.connected", "PAL Connected"
    PAL_DISCONNECTED = "pal.disconnected", "PAL Disconnected"
    PAL_ERASED = "pal.erased", "PAL Erased"
    PARTICIPANT_CHANGED = "participant.changed"
    PARTICIPANT_EXPORTED = "participant.exported"
    PARTICIPANT_MERGED = "participant.merged"
    PARTICIPANT_ERASED = "participant.erased"
    STORE_CREATED = "store.created"
    STORE_VIEWED = "store.viewed"
    STORE_PAUSED = "store.paused"
    STORE_RESUMED = "store.resumed"
    LEARNING_CHANGED = "store.learning_changed"
    STORE_RESET = "store.reset"
    STORE_MERGED = "store.merged"
    STORE_ERASED = "store.erased"
    STORE_EXPORTED = "store.exported"
    STORE_IMPORTED = "store.imported"
    PLAYGROUND_ADVANCED = "playground.advanced"
    CENTER_LINK_ISSUED = "center_link.issued"
    CENTER_OPENED = "center.opened", "Memory Center Opened"
    CONSENT_GIVEN = "consent.given"
    CONSENT_WITHDRAWN = "consent.withdrawn"
    CONVERSATION_STARTED = "conversation.started"
    CONVERSATION_EXTENDED = "conversation.extended"
    CONVERSATION_ENDED = "conversation.ended"
    CONVERSATION_IDENTIFIED = "conversation.identified"
    CONVERSATION_MOVED = "conversation.moved"
    CONVERSATION_REDATED = "conversation.redated"
    CONVERSATION_REQUEUED = "conversation.requeued"
    CONVERSATION_CONSOLIDATED = "conversation.consolidated"
    CONVERSATION_ERASED = "conversation.erased"
    RUN_FAILED = "run.failed"
    PIN_ADDED = "pin.added"
    PIN_CHANGED = "pin.changed"
    PIN_REMOVED = "pin.removed"
    PAL_PIN_ADDED = "pal_pin.added", "PAL Pin Added"
    PAL_PIN_CHANGED = "pal_pin.changed", "PAL Pin Changed"
    PAL_PIN_REMOVED = "pal.pin_removed", "PAL Pin Removed"
    PAL_PINS_ORDERED = "pal.pins_ordered", "PAL Pins Ordered"
    FACT_ADDED = "fact.added"
    FACT_CORRECTED = "fact.corrected"
    FACT_CONFIRMED = "fact.confirmed"
    FACT_APPROVED = "fact.approved"
    FACT_REJECTED = "fact.rejected"
    FACT_FORGOTTEN = "fact.forgotten"
    FACT_FLAGGED = "fact.flagged"
    FACT_MARKED_WRONG = "fact.marked_wrong"
    FACT_FLAG_DISMISSED = "fact.flag_dismissed"
    FACT_CONFLICT_DISMISSED = "fact.conflict_dismissed"
    FACT_OBSERVATION_DISMISSED = "fact.observation_dismissed"
    EVENT_ADDED = "event.added"
    EVENT_CORRECTED = "event.corrected"
    EVENT_CONFIRMED = "event.confirmed"
    EVENT_APPROVED = "event.approved"
    EVENT_REJECTED = "event.rejected"
    EVENT_FORGOTTEN = "event.forgotten"
    EVENT_FLAGGED = "event.flagged"
    EVENT_MARKED_WRONG = "event.marked_wrong"
    EVENT_FLAG_DISMISSED = "event.flag_dismissed"
    EVENT_OBSERVATION_DISMISSED = "event.observation_dismissed"
    FOLLOW_UP_DISMISSED = "follow_up.dismissed"
    FOLLOW_UP_RESTORED = "follow_up.restored"
    NAME_WITHHELD = "name.withheld"
    SUBJECT_FORGOTTEN = "subject.forgotten"
    RELATED_FORGOTTEN = "related.forgotten"
    RELATED_KEPT = "related.kept"
    TOPIC_ADDED = "topic.added"
    TOPIC_CHANGED = "topic.changed"
    TOPIC_CLEARING = "topic.clearing"
    TOPIC_REMOVED = "topic.removed"
    TOPIC_SCREENED = "topic.screened"
    TIMELINE_ROLLED_UP = "timeline.rolled_up"
    TRANSCRIPT_EXPIRED = "transcript.expired"
    MEMORY_EXPIRED = "memory.expired"
    OUTCOME_REPORTED = "outcome.reported"
    WEBHOOK_ADDED = "webhook.added"
    WEBHOOK_REMOVED = "webhook.removed"
    WEBHOOK_RESENT = "webhook.resent"


def audit_choices() -> list[tuple[str, str]]:
    """The migration names this function and not its result, so a new action needs no migration."""
    return [(action.value, str(action.label)) for action in Audit]


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def of_store(self, store: Store) -> "AuditQuerySet":
        return self.filter(store_id__in=store.all_ids)

    def newest_first(self) -> "AuditQuerySet":
        return self.order_by("-at", "-id")


class AuditEntry(models.Model):
    # No constraint: the trigger lets an entry go only after its account has.
    account = models.ForeignKey(
        Account, models.DO_NOTHING, db_constraint=False, related_name="audit_entries", db_index=False
    )
    # Plain ids, which outlive what they named and then identify nobody.
    store_id = models.UUIDField(null=True)
    target_id = models.CharField(max_length=40, blank=True)
    action = models.CharField(max_length=40, choices=audit_choices)
    actor_kind = models.CharField(max_length=10)
    actor_id = models.CharField(max_length=40, blank=True)
    counts = models.JSONField(default=dict, blank=True)
    at = models.DateTimeField(default=now)

    objects = AuditQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [
            models.Index(fields=["account", "-at"], name="audit_by_account"),
            models.Index(fields=["store_id", "-at"], name="audit_by_store"),
        ]


class AuditReason(models.Model):
    """Typed text, so it is kept apart from the entry and goes with the store."""

    entry = models.OneToOneField(AuditEntry, models.CASCADE, primary_key=True, related_name="reason")
    store = models.ForeignKey(Store, models.CASCADE, related_name="audit_reasons")
    text = models.CharField(max_length=500)
