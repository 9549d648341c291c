from memory.models.audit import Audit, AuditEntry, AuditName, AuditReason
from memory.models.controls import (
    ErasedConversation,
    ForgetGuard,
    OffLimitsTopic,
    Pause,
    RejectedObservation,
    RelatedList,
)
from memory.models.conversations import Conversation, Delivery, Turn
from memory.models.documents import CrawlLimits, Document, DocumentCallback, DocumentPiece
from memory.models.imports import Import, ImportReceipt, ImportRecord, UploadChunk
from memory.models.index import Passage
from memory.models.integrations import (
    CallbackReceipt,
    Connection,
    InboundCall,
    ToolUsage,
    Webhook,
    WebhookDelivery,
)
from memory.models.knowledge import DocumentDelivery, DocumentPassage, Posting, Segment
from memory.models.learned import (
    Basis,
    Form,
    Offer,
    Origin,
    ProfileFact,
    Sentence,
    TimelineEvent,
)
from memory.models.review import Flag
from memory.models.runs import ActivityTotal, ConsolidationRun
from memory.models.sources import Overtaking, Source
from memory.models.stores import CenterLink, PinnedMemory, PinOwner, Store
from memory.models.tenancy import Account, ApiKey, KeyUsage, Membership, Pal, Participant, Strategy
from memory.models.window import WindowLine

__all__ = [
    "Account",
    "ActivityTotal",
    "ApiKey",
    "Audit",
    "AuditEntry",
    "AuditName",
    "AuditReason",
    "Basis",
    "CallbackReceipt",
    "CenterLink",
    "Connection",
    "ConsolidationRun",
    "Conversation",
    "CrawlLimits",
    "Delivery",
    "Document",
    "DocumentCallback",
    "DocumentDelivery",
    "DocumentPassage",
    "DocumentPiece",
    "ErasedConversation",
    "Flag",
    "ForgetGuard",
    "Form",
    "Import",
    "ImportReceipt",
    "ImportRecord",
    "InboundCall",
    "KeyUsage",
    "Membership",
    "OffLimitsTopic",
    "Offer",
    "Origin",
    "Overtaking",
    "Pal",
    "Participant",
    "Passage",
    "Pause",
    "PinOwner",
    "PinnedMemory",
    "Posting",
    "ProfileFact",
    "RejectedObservation",
    "RelatedList",
    "Segment",
    "Sentence",
    "Source",
    "Store",
    "Strategy",
    "TimelineEvent",
    "ToolUsage",
    "Turn",
    "UploadChunk",
    "Webhook",
    "WebhookDelivery",
    "WindowLine",
]
