"""Who did or viewed what, and when. A database trigger refuses to change or delete an entry."""

from collections.abc import Collection
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.models.stores import Store
from memory.models.tenancy import Account, Participant


class Audit(models.TextChoices):
    ACCOUNT_CREATED = "account.created"
    ACCOUNT_CHANGED = "account.changed", "Branding Changed"
    AUDIT_EXPORTED = "audit.exported"
    MEMBER_INVITED = "member.invited"
    MEMBER_JOINED = "member.joined"
    MEMBER_CHANGED = "member.changed", "Role Changed"
    MEMBER_REMOVED = "member.removed"
    CREDENTIALS_SET = "member.credentials_set"
    CREDENTIALS_RESET = "member.credentials_reset"
    PASSWORD_CHANGED = "member.password_changed"
    AUTHENTICATOR_ADDED = "member.authenticator_added"
    AUTHENTICATOR_REMOVED = "member.authenticator_removed"
    RECOVERY_CODES_RENEWED = "member.recovery_codes_renewed"
    SSO_CONNECTED = "member.sso_connected", "Single Sign-on Connected"
    SSO_DISCONNECTED = "member.sso_disconnected", "Single Sign-on Disconnected"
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
    INBOUND_TURNED_ON = "pal.inbound_turned_on", "Inbound Calls Turned On"
    INBOUND_TURNED_OFF = "pal.inbound_turned_off", "Inbound Calls Turned Off"
    PAL_ERASED = "pal.erased", "PAL Erased"
    PARTICIPANT_CHANGED = "participant.changed", "Person's Details Changed"
    PARTICIPANT_EXPORTED = "participant.exported", "Person's Data Downloaded"
    PARTICIPANT_MERGED = "participant.merged", "Tags Merged"
    PARTICIPANT_ERASED = "participant.erased", "Person Erased"
    STORE_CREATED = "store.created"
    STORE_VIEWED = "store.viewed"
    STORE_READ = "store.read", "Store Read Through The API"
    STORE_PAUSED = "store.paused"
    STORE_RESUMED = "store.resumed"
    LEARNING_CHANGED = "store.learning_changed"
    STORE_RESET = "store.reset"
    STORE_MERGED = "store.merged"
    STORE_ERASED = "store.erased"
    STORE_EXPORTED = "store.exported"
    STORE_IMPORTED = "store.imported"
    IMPORT_STARTED = "import.started"
    IMPORT_STOPPED = "import.stopped"
    PLAYGROUND_ADVANCED = "playground.advanced"
    CENTER_LINK_ISSUED = "center_link.issued"
    CENTER_OPENED = "center.opened", "Memory Center Opened"
    CONSENT_GIVEN = "consent.given"
    CONSENT_WITHDRAWN = "consent.withdrawn"
    OUTREACH_TURNED_ON = "outreach.turned_on"
    OUTREACH_TURNED_OFF = "outreach.turned_off"
    CONVERSATION_STARTED = "conversation.started"
    CONVERSATION_IMPORTED = "conversation.imported"
    CONVERSATION_EXTENDED = "conversation.extended"
    CONVERSATION_ENDED = "conversation.ended"
    CONVERSATION_IDENTIFIED = "conversation.identified"
    CONVERSATION_ATTACHED = "conversation.attached", "Conversation's Documents Changed"
    CONVERSATION_MOVED = "conversation.moved"
    CONVERSATION_REDATED = "conversation.redated"
    METADATA_REPLACED = "conversation.metadata_replaced", "Conversation's Metadata Replaced"
    CONVERSATION_REQUEUED = "conversation.requeued"
    CONVERSATION_CONSOLIDATED = "conversation.consolidated", "Conversation Learned From"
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
    # On a member's store, beside the entry on the group that they gave the item to.
    SHARED_CORRECTED = "shared.corrected", "Shared Item Corrected"
    SHARED_FORGOTTEN = "shared.forgotten", "Shared Item Forgotten"
    FOLLOW_UP_DISMISSED = "follow_up.dismissed"
    FOLLOW_UP_RESTORED = "follow_up.restored"
    FOLLOW_UP_ANNOUNCED = "follow_up.announced"
    NAME_WITHHELD = "name.withheld"
    SUBJECT_FORGOTTEN = "subject.forgotten"
    RELATED_FORGOTTEN = "related.forgotten"
    RELATED_KEPT = "related.kept"
    TOPIC_ADDED = "topic.added"
    TOPIC_CHANGED = "topic.changed"
    TOPIC_CLEARING = "topic.clearing"
    TOPIC_REMOVED = "topic.removed"
    TOPIC_SCREENED = "topic.screened"
    THEME_DISMISSED = "theme.dismissed"
    THEMES_RENEWED = "themes.renewed"
    TIMELINE_ROLLED_UP = "timeline.rolled_up"
    TRANSCRIPT_EXPIRED = "transcript.expired"
    MEMORY_EXPIRED = "memory.expired"
    OUTCOME_REPORTED = "outcome.reported"
    DOCUMENT_ADDED = "document.added"
    DOCUMENT_CHANGED = "document.changed"
    DOCUMENT_RECRAWLED = "document.recrawled", "Document Recrawl Started"
    DOCUMENT_RETRIED = "document.retried", "Document Tried Again"
    DOCUMENT_LOADED = "document.loaded"
    DOCUMENT_FAILED = "document.failed"
    DOCUMENT_DELETED = "document.deleted"
    WEBHOOK_ADDED = "webhook.added"
    WEBHOOK_REMOVED = "webhook.removed"
    WEBHOOK_RESENT = "webhook.resent"


def audit_choices() -> list[tuple[str, str]]:
    """The migration names this function and not its result, so a new action needs no migration."""
    return [(action.value, str(action.label)) for action in Audit]


# The entries whose target is a person. An erased store's says whose it was.
NAMES_A_PERSON = Q(action__startswith="participant.") | Q(action=Audit.STORE_ERASED.value)


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def of_store(self, store: Store) -> "AuditQuerySet":
        return self.filter(store_id__in=store.all_ids)

    def of_store_and_its_person(self, store: Store) -> "AuditQuerySet":
        """With the changes to the person's details, which belong to no one store."""
        details = Q(
            NAMES_A_PERSON,
            account=store.account_id,
            action=Audit.PARTICIPANT_CHANGED,
            target_id=str(store.participant_id),
        )
        return self.filter(Q(store_id__in=store.all_ids) | details)

    def about(self, person_ids: Collection[UUID], store_ids: Collection[UUID] = ()) -> "AuditQuerySet":
        """The entries of these people, of the stores that they have or had, and of these further stores."""
        # The ids are fetched first: PostgreSQL uses no index for an OR of subqueries.
        merged = Participant.objects.filter(merged_into__in=person_ids).values_list("id", flat=True)
        naming = Q(NAMES_A_PERSON, target_id__in=list(map(str, [*person_ids, *merged])))
        stores = Store.objects.filter(participant__in=person_ids).only("former_ids")
        present = [store_id for store in stores for store_id in store.all_ids]
        erased = self.filter(naming).exclude(store_id=None).values_list("store_id", flat=True)
        return self.filter(Q(store_id__in=[*store_ids, *present, *erased]) | naming)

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
            # These two leave out the entries of conversations, so a live call has no more to write.
            models.Index(
                fields=["account", "target_id"],
                condition=NAMES_A_PERSON | Q(action=Audit.MEMBER_REMOVED.value),
                name="audit_by_person",
            ),
            models.Index(
                fields=["store_id", "actor_id", "at"],
                condition=Q(action=Audit.STORE_READ.value),
                name="audit_reads",
            ),
        ]

    @property
    def names_a_person(self) -> bool:
        """`NAMES_A_PERSON`, for an entry in hand."""
        return self.action.startswith("participant.") or self.action == Audit.STORE_ERASED


class AuditReason(models.Model):
    """Typed text, so it is kept apart from the entry and goes with the store."""

    entry = models.OneToOneField(AuditEntry, models.CASCADE, primary_key=True, related_name="reason")
    store = models.ForeignKey(Store, models.CASCADE, related_name="audit_reasons")
    text = models.CharField(max_length=500)


class AuditName(models.Model):
    """What the log calls an invitation or a webhook once it is gone. Never anything of a person's memory."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="audit_names", db_index=False)
    target_id = models.CharField(max_length=40)
    name = models.CharField(max_length=254)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "target_id"], name="one_name_per_target")]
