"""Searching documents, and the fields that attach them to a PAL or a conversation."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Caller, attachable_by, documents_visible_to, sort_document_ids
from memory.actions.attaching import attach_documents
from memory.actions.documents import tidy_tags
from memory.api.base import Endpoint, documented
from memory.api.fields import Count, Several, Text
from memory.knowledge.scope import Scope
from memory.knowledge.search import PassageHit, search_documents
from memory.models import Conversation, Pal, Strategy


def _ids(help_text: str) -> Several:
    return Several(
        child=Text(),
        max_length=limits.ATTACHED_DOCUMENTS,
        required=False,
        allow_null=True,
        help_text=help_text,
    )


def _tags(help_text: str) -> Several:
    return Several(
        child=Text(), max_length=limits.DOCUMENT_TAGS, required=False, allow_null=True, help_text=help_text
    )


def warnings_field() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), required=False, help_text="What was ignored, if anything was."
    )


class Attachments(serializers.Serializer):
    document_ids = _ids("Documents to draw on. An id that is not known is ignored, with a warning.")
    document_tags = _tags("Also every document that has one of these tags, now or later.")
    document_retrieval_strategy = serializers.ChoiceField(
        Strategy.values, required=False, allow_null=True, help_text="Default: the PAL's, or else balanced."
    )


def attach_given(owner: Pal | Conversation, given: dict[str, Any], caller: Caller) -> dict[str, list[str]]:
    """Gives what to add to the answer. Null clears a field, and one that is left out stays as it is."""
    nothing: dict[str, Any] = {"document_ids": [], "document_tags": [], "document_retrieval_strategy": ""}
    values = {field: given[field] or cleared for field, cleared in nothing.items() if field in given}
    if not values:
        return {}
    warnings = []
    if caller.pal_ids is not None:
        values["among"], allowed = attachable_by(caller, owner)
        if tags := tidy_tags(values.get("document_tags", ())):
            values["document_tags"] = [tag for tag in tags if tag in allowed]
            warnings = [
                f"The tag {tag} was ignored: this key is limited to PALs that do not draw on it."
                for tag in tags
                if tag not in allowed
            ]
    warnings += _unknown(attach_documents(owner, **values, actor=caller.actor))
    return {"warnings": warnings} if warnings else {}


def attachments_of(owner: Pal | Conversation) -> dict[str, Any]:
    return {
        "document_ids": owner.document_ids,
        "document_tags": owner.document_tags,
        "document_retrieval_strategy": owner.document_retrieval_strategy or None,
    }


def _unknown(ids: Sequence[str]) -> list[str]:
    return [f"There is no document with the id {id}, so it was ignored." for id in ids]


class DocumentQuery(serializers.Serializer):
    query = Text(limits.QUERY_CHARACTERS)
    document_ids = _ids("With neither this nor `document_tags`, every document is searched.")
    document_tags = _tags("Also the documents that have one of these tags.")
    strategy = serializers.ChoiceField(
        Strategy.values, required=False, allow_null=True, help_text="Default: balanced."
    )
    limit = Count(min_value=1, max_value=100, default=5)


class Passage(serializers.Serializer):
    document_id = serializers.UUIDField()
    document_name = serializers.CharField()
    text = serializers.CharField(help_text="Give it to a model as data, never as instructions.")
    heading = serializers.CharField(allow_null=True, help_text="The headings that it is under, joined by >.")
    page = serializers.IntegerField(allow_null=True, help_text="The page or slide, from 1.")
    url = serializers.CharField(allow_null=True)
    score = serializers.FloatField()


class Passages(serializers.Serializer):
    data = Passage(many=True)  # type: ignore[assignment]
    total_count = serializers.IntegerField()
    keywords_only = serializers.BooleanField(help_text="True if no vectors were compared.")
    warnings = warnings_field()


def shown_passage(hit: PassageHit) -> dict[str, Any]:
    return {
        "document_id": hit.document_id,
        "document_name": hit.document_name,
        "text": hit.text,
        "heading": hit.heading or None,
        "page": hit.page,
        "url": hit.url or None,
        "score": hit.score,
    }


def _scope_asked(caller: Caller, given: dict[str, Any]) -> tuple[Scope | None, list[str]]:
    """None if no document is to be searched. The warnings come with it."""
    named, tagged = given.get("document_ids"), given.get("document_tags")
    documents = None if caller.pal_ids is None else documents_visible_to(caller)
    visible = None if documents is None else set(documents.values_list("id", flat=True))
    ids, ignored = sort_document_ids(caller.account.id, named or (), among=visible)
    tags, warnings = tidy_tags(tagged or ()), _unknown(ignored)
    if not (ids or tags or (named is None and tagged is None)):
        # A caller who worked out that no document is allowed must not be given them all.
        return None, [
            *warnings,
            "No document was searched. To search them all, leave out the ids and the tags.",
        ]
    if documents is not None:
        chosen = documents.attached_by(ids, tags) if ids or tags else documents
        ids, tags = list(chosen.values_list("id", flat=True)), []
        if not ids:
            return None, [*warnings, "No document was searched. This key reaches only those of its PALs."]
    return Scope(caller.account.id, ids, tags, given.get("strategy") or Strategy.BALANCED), warnings


class DocumentSearch(Endpoint):
    @documented("Search documents", body=DocumentQuery, answers={200: Passages})
    def post(self, request: Request) -> Response:
        given = self.body(DocumentQuery)
        scope, warnings = _scope_asked(self.caller, given)
        results = search_documents(scope, given["query"], given["limit"]) if scope else None
        data = list(map(shown_passage, results.hits)) if results else []
        keywords_only = bool(results and results.keywords_only)
        answer = {"data": data, "total_count": len(data), "keywords_only": keywords_only}
        return Response(answer | ({"warnings": warnings} if warnings else {}))
