from memory.models.audit import Audit, AuditEntry, AuditReason
from memory.models.controls import ErasedConversation, ForgetGuard, OffLimitsTopic, Pause
from memory.models.history import Conversation, Delivery, Turn
from memory.models.imports import Import, ImportReceipt, ImportRecord
from memory.models.index import Passage
from memory.models.integrations import Connection, ToolUsage
from memory.models.learned import Offer, Origin, ProfileFact, Sentence, Source, TimelineEvent
from memory.models.links import CenterLink
from memory.models.runs import ConsolidationRun
from memory.models.stores import PinnedMemory, Store
from memory.models.tenancy import Account, ApiKey, KeyUsage, Membership, Pal, Participant
from memory.models.webhooks import Webhook, WebhookDelivery

__all__ = [
    "Account",
    "ApiKey",
    "Audit",
    "AuditEntry",
    "AuditReason",
    "CenterLink",
    "Connection",
    "ConsolidationRun",
    "Conversation",
    "Delivery",
    "ErasedConversation",
    "ForgetGuard",
    "Import",
    "ImportReceipt",
    "ImportRecord",
    "KeyUsage",
    "Membership",
    "OffLimitsTopic",
    "Offer",
    "Origin",
    "Pal",
    "Participant",
    "Passage",
    "Pause",
    "PinnedMemory",
    "ProfileFact",
    "Sentence",
    "Source",
    "Store",
    "TimelineEvent",
    "ToolUsage",
    "Turn",
    "Webhook",
    "WebhookDelivery",
]
