"""The request bodies that /v2/docs starts with, by the name of their shape. Each works as it stands.

Without one, Swagger UI fills in every field, and some cannot be given together.
"""

from typing import Any

_WHO = {"pal_id": "assistant", "participant_tag": "ana"}
_SAID = [{"role": "user", "content": "I am vegetarian. I have a job interview tomorrow."}]

EXAMPLES: dict[str, dict[str, dict[str, Any]]] = {
    "NewConversation": {
        "Start a conversation": _WHO,
        "Hand over a finished one": {**_WHO, "messages": _SAID, "ended": True},
        "About something": {**_WHO, "topic": "Preparing for the job interview"},
        "With your own metadata": {**_WHO, "metadata": {"ticket": "T-1042", "channel": "web"}},
    },
    "NewMessages": {"One turn": {"messages": _SAID}},
    "Ending": {"With the turns sent so far": {}, "With the whole transcript": {"messages": _SAID}},
    "Identity": {"The caller's tag": {"participant_tag": "ana"}},
    "Outcome": {"A call that went well": {"completed": True, "rating": 9}},
    "JustSaid": {"The latest turn": {"message": "Where shall I eat tonight?"}},
    "NewStore": {
        "For a person": {"pal_id": "assistant", "participant_tag": "bo"},
        "For a group": {"pal_id": "assistant", "group_tag": "book-club"},
    },
    "StoreChange": {
        "Pause": {"paused": True},
        "Resume": {"paused": False},
        "Allow outreach": {"outreach": True},
    },
    "SearchQuery": {"A few words": {"query": "job interview"}},
    "DocumentQuery": {"In every document": {"query": "How long do I have to return an order?"}},
    "Question": {"A question": {"question": "What does she eat?"}},
    "NewPin": {"A pin": {"memory": "Keep answers short."}},
    "PinChange": {"New words": {"memory": "Keep answers very short."}},
    "NewFact": {"A fact": {"text": "Lives in Leeds"}},
    "FactCorrection": {"It has changed": {"text": "Lives in York", "reason": "changed"}},
    "NewEvent": {"An open matter": {"kind": "thread", "text": "Is looking for a flat"}},
    "EventCorrection": {"It was wrong": {"text": "Is looking for a house", "reason": "wrong"}},
    "NewAttempt": {
        "It went wrong": {"name": "Adding fractions", "outcome": "struggled"},
        "With what helped": {"name": "Adding fractions", "outcome": "helped", "helped_by": "a number line"},
    },
    "NewReading": {"A weight": {"name": "weight", "value": 84.5, "unit": "kg"}},
    "ChosenCorrections": {"All that were offered": {"also": ["all"]}},
    "TopicToPreview": {"A category": {"topic": "money"}},
    "NewTopic": {"A category": {"topic": "money"}},
    "TopicChange": {"What the PAL is told": {"label": "a private matter"}},
    "NewPal": {"From a preset": {"pal_id": "study-buddy", "name": "Juniper", "role": "tutor"}},
    "PalChange": {"A new name": {"name": "Juniper"}},
    "PlatformSecret": {
        "A secret": {"secret": "the secret from the platform's dashboard"},
        "With inbound calls, at Retell or ElevenLabs": {
            "secret": "the platform's own secret",
            "inbound": True,
        },
    },
    "ParticipantDetails": {
        "A name and a time zone": {"name": "Ana", "timezone": "Europe/London"},
        "With the number that they call from": {"name": "Ana", "phone": "+14155550123"},
    },
    "TagsToMerge": {"A guest who has signed up": {"from_tag": "guest-17", "into_tag": "ana"}},
    "NewDocument": {
        "Text": {"text": "# Returns\n\nYou can return anything within 30 days.", "tags": ["policies"]},
        "A site": {"document_url": "https://docs.example/", "crawl": {"depth": 2, "max_pages": 20}},
    },
    "DocumentChange": {"A name and tags": {"document_name": "Returns policy", "tags": ["policies"]}},
    "RecrawlOptions": {
        "With its own limits": {"crawl": {"depth": 3, "max_pages": 50}},
        "As it was added": {},
    },
    "NewWebhook": {"For every event": {"url": "https://app.example/hooks/throughline"}},
}
