"""Search, recall and the retrieval agent."""

from functools import cache
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import access_conversation, access_conversation_of, access_store
from memory.actions.conversations import is_erased
from memory.actions.deliveries import StoreErased, record_hits
from memory.actions.document_deliveries import recall_passages
from memory.api.base import AtTime, Endpoint, documented, time_asked
from memory.api.fields import Count, Moment, PublicId, Several, Text, Until, in_zone
from memory.api.knowledge import Passage, shown_passage
from memory.db.transactions import atomic, lock_conversation
from memory.errors import Missing
from memory.models import Basis, Conversation, Delivery, Form, Store, Turn
from memory.search import agent
from memory.search.hits import LONGEST_WHOLE_TURN
from memory.search.overtaken import REASONS
from memory.search.query import Hit as Found
from memory.search.query import Query, Results, embed_query, search
from memory.search.recall import delivered_to, recall
from memory.search.wording import NEIGHBOUR_CHARACTERS, line_of, neighbours, overtaken_words


class ForConversation(AtTime):
    conversation_id = PublicId(required=False, help_text="Record the delivery under this conversation.")


class SearchQuery(ForConversation):
    query = Text(limits.QUERY_CHARACTERS)
    limit = Count(min_value=1, max_value=100, default=10)
    since = Moment(required=False)
    until = Until(required=False, help_text="A date alone covers that whole day, in the person's time zone.")
    kinds = Several(
        child=serializers.ChoiceField(["turn", "fact", "event"]), min_length=1, max_length=3, required=False
    )
    roles = Several(
        child=serializers.ChoiceField(Turn.Role.values), min_length=1, max_length=2, required=False
    )


class Question(ForConversation):
    question = Text(limits.QUERY_CHARACTERS)
    max_tokens = Count(
        min_value=1,
        max_value=100_000,
        default=agent.EVIDENCE_TOKENS,
        help_text="The budget for evidence with no answer.",
    )
    seconds = Count(
        min_value=1,
        max_value=120,
        required=False,
        help_text="The deadline. Default: THROUGHLINE_ASK_SECONDS.",
    )


class JustSaid(serializers.Serializer):
    message = Text(limits.QUERY_CHARACTERS, allow_blank=True)


class Neighbour(serializers.Serializer):
    position = serializers.IntegerField()
    role = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    overtaken = serializers.BooleanField(required=False, help_text="There only if it is true.")


class Hit(serializers.Serializer):
    kind = serializers.CharField(help_text="turn, fact or event.")
    text = serializers.CharField()
    score = serializers.FloatField()
    score_parts = serializers.DictField(child=serializers.FloatField(), help_text="They add up to the score.")
    said_at = serializers.DateTimeField()
    overtaken = serializers.BooleanField(help_text="True if it no longer holds, or a part of it does not.")
    overtaken_reason = serializers.ChoiceField(REASONS, required=False)
    overtaken_words = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="If only a part of a turn is overtaken."
    )
    line = serializers.CharField(
        required=False, help_text="From recall: the hit as one line for a prompt, with who said it and when."
    )
    conversation_id = serializers.CharField(required=False)
    position = serializers.IntegerField(required=False)
    role = serializers.CharField(required=False)
    before = Neighbour(required=False, allow_null=True)
    after = Neighbour(required=False, allow_null=True)
    fact_id = serializers.UUIDField(required=False)
    event_id = serializers.UUIDField(required=False)
    basis = serializers.ChoiceField(Basis.values, required=False)
    form = serializers.ChoiceField(Form.values, required=False)
    confirmed = serializers.BooleanField(required=False)
    ask = serializers.BooleanField(required=False, help_text="False for an event not to be asked about.")
    starts_on = serializers.DateField(required=False, allow_null=True)
    ends_on = serializers.DateField(required=False, allow_null=True)


class HitList(serializers.Serializer):
    data = Hit(many=True)  # type: ignore[assignment]
    total_count = serializers.IntegerField()


class Recalled(HitList):
    knowledge = Passage(many=True, help_text="Passages of the attached documents that bear on the message.")


class Hits(HitList):
    keywords_only = serializers.BooleanField(help_text="True while there are no vectors to compare.")


class CitedPin(serializers.Serializer):
    memory_id = serializers.UUIDField()
    memory = serializers.CharField()


class Answer(serializers.Serializer):
    answer = serializers.CharField(allow_null=True)
    outcome = serializers.ChoiceField(agent.OUTCOMES)
    error_code = serializers.CharField(allow_null=True, help_text="Why the model failed.")
    evidence = Hit(many=True)
    pinned_memories = CitedPin(many=True)


def shown(hit: Found, neighbour_characters: int = LONGEST_WHOLE_TURN) -> dict[str, Any]:
    """As a `Hit`, but by hand: the serializer would take a tenth of a search's time."""
    fields = {
        "kind": hit.kind,
        "text": hit.text,
        "score": hit.score,
        "score_parts": hit.parts,
        "said_at": hit.said_at,
        "overtaken": bool(hit.overtaken),
    }
    if hit.overtaken:
        fields["overtaken_reason"] = hit.overtaken_reason
        if words := overtaken_words(hit):
            fields["overtaken_words"] = words
    if item := hit.fact or hit.event:
        fields |= {"basis": item.basis, "form": item.form, "confirmed": bool(item.confirmed_by)}
    if hit.event:
        return fields | {
            "event_id": hit.id,
            "starts_on": hit.event.starts_on,
            "ends_on": hit.event.ends_on,
            "ask": hit.event.ask,
        }
    if hit.turn is None:
        return fields | {"fact_id": hit.id}
    fields |= {"before": None, "after": None}
    for side in neighbours(hit, neighbour_characters):
        described = {"position": side.turn.position, "role": side.turn.role, "text": side.text}
        fields[side.name] = described | ({"overtaken": True} if side.overtaken else {})
    place = {"conversation_id": hit.turn.conversation.public_id, "position": hit.turn.position}
    return fields | place | {"role": hit.turn.role}


def _conversation(store: Store, given: dict[str, Any]) -> Conversation | None:
    return access_conversation_of(store, given["conversation_id"]) if "conversation_id" in given else None


def _is_off(conversation: Conversation | None) -> bool:
    return conversation is not None and conversation.memory == Conversation.Memory.OFF


class Search(Endpoint):
    @documented("Search a store", body=SearchQuery, answers={200: Hits})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id), self.body(SearchQuery)
        conversation = _conversation(store, given)
        since, until = (in_zone(given.get(name), store.zone) for name in ("since", "until"))
        filters = {name: given[name] for name in ("kinds", "roles") if name in given}
        filters["asking"] = conversation and conversation.id
        query = Query(given["query"], given["limit"], time_asked(given, store), since, until, **filters)
        results = Results([]) if _is_off(conversation) else search(store, query)
        record_hits(store, Delivery.Way.SEARCH, results.hits, conversation, actor=self.caller.actor)
        data = list(map(shown, results.hits))
        return Response({"data": data, "total_count": len(data), "keywords_only": results.keywords_only})


class Ask(Endpoint):
    @documented("Answer a question from a store, with evidence", body=Question, answers={200: Answer})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id), self.body(Question)
        conversation = _conversation(store, given)
        answer = agent.AgentAnswer("unknown")
        if not _is_off(conversation):
            bounds = {"max_tokens": given["max_tokens"], "seconds": given.get("seconds")}
            answer = agent.ask(store, given["question"], time_asked(given, store), **bounds)
        pin_ids = [pin.id for pin in answer.pins]
        record_hits(
            store, Delivery.Way.ASK, answer.evidence, conversation, actor=self.caller.actor, pins=pin_ids
        )
        return Response(
            {
                "answer": answer.text,
                "outcome": answer.outcome,
                "error_code": answer.error_code,
                "evidence": [shown(hit, NEIGHBOUR_CHARACTERS) for hit in answer.evidence],
                "pinned_memories": [{"memory_id": pin.id, "memory": pin.text} for pin in answer.pins],
            }
        )


class Recall(Endpoint):
    @documented("Ask whether anything is worth raising now", body=JustSaid, answers={200: Recalled})
    def post(self, request: Request, conversation_id: str) -> Response:
        try:
            conversation = access_conversation(self.caller, conversation_id)
            message, embed = self.body(JustSaid)["message"], cache(embed_query)
            hits = recall(conversation, message, embed)
            hits = self._deliver(conversation, hits) if hits else []
            passages = recall_passages(conversation, message, embed)
        except Missing:
            # A call can be erased while it goes on, and its runtime has done nothing wrong.
            if not is_erased(self.caller.account, conversation_id):
                raise
            hits, passages = [], []
        data = [shown(hit, NEIGHBOUR_CHARACTERS) | {"line": line_of(hit, conversation.zone)} for hit in hits]
        knowledge = list(map(shown_passage, passages))
        return Response({"data": data, "total_count": len(data), "knowledge": knowledge})

    @atomic
    def _deliver(self, conversation: Conversation, hits: list[Found]) -> list[Found]:
        # A runtime may ask again before it has its first answer, as speech comes in.
        delivered = delivered_to(lock_conversation(conversation))
        hits = [hit for hit in hits if hit.id not in delivered]
        for store_id in dict.fromkeys(hit.owner.store_id for hit in hits):
            own = [hit for hit in hits if hit.owner.store_id == store_id]
            try:
                record_hits(
                    Store(id=store_id), Delivery.Way.RECALL, own, conversation, actor=self.caller.actor
                )
            except StoreErased:
                # One of the call's groups. The call itself goes on.
                hits = [hit for hit in hits if hit.owner.store_id != store_id]
        return hits
