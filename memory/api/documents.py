"""The Knowledge Base's documents. The routes, their paging and their errors are shaped as Tavus's."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_document, documents_visible_to, require_to_write_documents
from memory.actions.documents import (
    add_file,
    add_text,
    add_url,
    change_document,
    delete_document,
    recrawl_document,
    refuse_large_file,
    retry_document,
)
from memory.api.base import Endpoint, documented, validated
from memory.api.fields import Count, Several, Text
from memory.api.parsing import parse_json
from memory.errors import Refused
from memory.integrations.document_callbacks import callback_secret
from memory.models import CrawlLimits
from memory.models import Document as DocumentRow
from memory.shares import SCANS

# Room in a multipart body for the fields beside the file.
FORM_BYTES = 64 * 1024
LARGEST_PAGE = 1_000

_OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


def _text(max_length: int = limits.NAME_CHARACTERS, **options: Any) -> Text:
    """Clients send null or "" for what they leave out."""
    return Text(max_length, allow_blank=True, **_OPTIONAL, **options)


def _split(tags: str) -> list[str]:
    return [tag.strip() for tag in tags.split(",") if tag.strip()]


class Crawl(serializers.Serializer):
    depth = Count(
        min_value=1,
        max_value=limits.CRAWL_DEPTH,
        **_OPTIONAL,
        help_text=f"How many links are followed from the first page. Default: {CrawlLimits().depth}.",
    )
    max_pages = Count(
        min_value=1,
        max_value=limits.CRAWL_PAGES,
        **_OPTIONAL,
        help_text=f"Default: {CrawlLimits().max_pages}.",
    )

    def validate(self, given: dict[str, Any]) -> dict[str, int]:
        return {name: value for name, value in given.items() if value is not None}


class DocumentChange(serializers.Serializer):
    document_name = _text()
    tags = Several(child=Text(), max_length=limits.DOCUMENT_TAGS, help_text="The whole list.", **_OPTIONAL)


class NewDocument(DocumentChange):
    document_url = _text(limits.URL_CHARACTERS, help_text="A file or a page. It needs an `admin` key.")
    text = _text(limits.BODY_BYTES, help_text="Plain text or Markdown, in place of `document_url`.")
    crawl = Crawl(**_OPTIONAL)
    callback_url = _text(limits.URL_CHARACTERS, help_text="Hears of each status. It needs an `admin` key.")


class DocumentUpload(serializers.Serializer):
    """The multipart form, for the schema. Its fields are checked as those of `NewDocument`."""

    file = serializers.FileField()
    document_name = serializers.CharField(required=False)
    tags = serializers.CharField(required=False, help_text="Separated by commas.")
    callback_url = serializers.CharField(required=False)


class RecrawlOptions(serializers.Serializer):
    crawl = Crawl(help_text="For this run alone.", **_OPTIONAL)


class DocumentFilters(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=LARGEST_PAGE, default=10)
    page = serializers.IntegerField(min_value=0, max_value=10_000_000, default=0, help_text="From 0.")
    sort = serializers.ChoiceField(
        ["ascending", "descending"], default="ascending", allow_blank=True, help_text="By `created_at`."
    )
    status = serializers.ChoiceField(DocumentRow.Status.values, default="", allow_blank=True)
    name_or_uuid = Text(default="", allow_blank=True, help_text="Part of a name, or a whole id.")
    tags = Text(
        limits.QUERY_CHARACTERS, default="", allow_blank=True, help_text="Any of these, separated by commas."
    )


@extend_schema_field(OpenApiTypes.STR)
class NullIfBlank(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return value or None


class SkippedUrl(serializers.Serializer):
    url = serializers.CharField()
    reason = serializers.CharField()


class Document(serializers.Serializer):
    document_id = serializers.UUIDField(source="id")
    document_name = serializers.CharField(source="name")
    document_url = NullIfBlank(source="url")
    status = serializers.ChoiceField(DocumentRow.Status.values)
    progress = serializers.IntegerField(allow_null=True, help_text="0 to 100, while it is being loaded.")
    error_message = NullIfBlank(source="error_code", help_text="With `error`: a code, such as `file_empty`.")
    error_advice = NullIfBlank(help_text="With `error`: a sentence that says what to do.")
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="What could not be read, such as scanned pages."
    )
    passage_count = serializers.IntegerField(help_text="The passages that are being served.")
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()
    callback_url = serializers.SerializerMethodField(help_text="Shown only to an `admin` key.")
    tags = serializers.ListField(child=serializers.CharField())
    crawl_config = Crawl(source="shown_crawl_config", allow_null=True)
    crawled_urls = serializers.ListField(child=serializers.CharField(), allow_null=True)
    skipped_urls = SkippedUrl(many=True, help_text="Pages that the latest crawl could not use, and why.")
    last_crawled_at = serializers.DateTimeField(allow_null=True)
    crawl_count = serializers.SerializerMethodField()

    def get_callback_url(self, document: DocumentRow) -> str | None:
        # As with a webhook's, the URL may hold a secret.
        return document.callback_url or None if self.context["power"] >= Power.ADMIN else None

    def get_crawl_count(self, document: DocumentRow) -> int | None:
        return document.crawl_count if document.latest_crawl_config else None


class AddedDocument(Document):
    callback_secret = serializers.CharField(
        required=False, help_text="With `callback_url`: verifies the signatures of the account's callbacks."
    )


class DocumentPage(serializers.Serializer):
    data = Document(many=True)  # type: ignore[assignment]
    total_count = serializers.IntegerField()
    page = serializers.IntegerField()
    limit = serializers.IntegerField()


class DocumentEndpoint(Endpoint):
    def handle_exception(self, exc: Exception) -> Response:
        """Tavus's clients read a 401 or a 404 from `message`, and any other error from `error`."""
        response = super().handle_exception(exc)
        if response.status_code in (401, 404):
            response.data["message"] = response.data["error"]
        return response

    def shown(self, document: DocumentRow) -> dict[str, Any]:
        return Document(document, context={"power": self.caller.power}).data


class DocumentList(DocumentEndpoint):
    @property
    def is_upload(self) -> bool:
        return self.request.META.get("CONTENT_TYPE", "").lower().startswith(MultiPartParser.media_type)

    def get_parsers(self) -> list[Any]:
        return [MultiPartParser()] if self.request and self.is_upload else super().get_parsers()

    def refuse_length(self, length: int) -> None:
        if self.is_upload:
            refuse_large_file(length - FORM_BYTES)
        else:
            super().refuse_length(length)

    @documented("List documents", query=DocumentFilters, answers={200: DocumentPage})
    def get(self, request: Request) -> Response:
        given = self.query(DocumentFilters)
        rows = documents_visible_to(self.caller).matching(
            given["name_or_uuid"], status=given["status"], tags=_split(given["tags"])
        )
        rows = rows.order_by("created_at", "id")
        start, limit = given["page"] * given["limit"], given["limit"]
        page = (rows.reverse() if given["sort"] == "descending" else rows)[start : start + limit]
        data = Document(page, many=True, context={"power": self.caller.power}).data
        return Response({"data": data, "total_count": rows.count(), "page": given["page"], "limit": limit})

    @extend_schema(request={"application/json": NewDocument, "multipart/form-data": DocumentUpload})
    @documented("Add a document", body=NewDocument, answers={200: AddedDocument})
    def post(self, request: Request) -> Response:
        require_to_write_documents(self.caller)
        files = request.FILES.getlist("file") if self.is_upload else []
        given = validated(NewDocument, self._form()) if self.is_upload else self.body(NewDocument)
        url, text, crawl = given.get("document_url"), given.get("text"), given.get("crawl")
        if len(files) + bool(url) + bool(text) != 1:
            raise Refused("Send exactly one of document_url, text and a multipart field named file.")
        if crawl is not None and not url:
            raise Refused("Only a document_url can be crawled.", field="crawl")
        if url or given.get("callback_url"):
            require_to_write_documents(self.caller, Power.ADMIN)
        account = self.caller.account
        details: dict[str, Any] = {
            "name": given.get("document_name") or "",
            "tags": given.get("tags") or (),
            "callback_url": given.get("callback_url") or "",
            "actor": self.caller.actor,
        }
        if url:
            document = add_url(account, url, None if crawl is None else CrawlLimits(**crawl), **details)
        elif text:
            document = add_text(account, text, **details)
        else:
            document = add_file(account, files[0], files[0].name, files[0].content_type, **details)
        secret = {"callback_secret": callback_secret(account)} if document.callback_url else {}
        return Response({**self.shown(document), **secret})

    def _form(self) -> dict[str, Any]:
        """A form has only strings, so a list comes with commas, repeated, or as JSON."""
        form = self.request.POST
        given: dict[str, Any] = form.dict()
        if given.get("tags", "").startswith("["):
            given["tags"] = parse_json(given["tags"].encode())
        else:
            given["tags"] = _split(",".join(form.getlist("tags")))
        given["crawl"] = parse_json((given.get("crawl") or "null").encode())
        return given


class DocumentDetail(DocumentEndpoint):
    @documented("Read a document's status and details", answers={200: Document})
    def get(self, request: Request, document_id: str) -> Response:
        return Response(self.shown(access_document(self.caller, document_id)))

    @documented("Rename a document, or replace its tags", body=DocumentChange, answers={200: Document})
    def patch(self, request: Request, document_id: str) -> Response:
        document = access_document(self.caller, document_id, Power.RUN)
        given = self.body(DocumentChange)
        change_document(
            document, name=given.get("document_name"), tags=given.get("tags"), actor=self.caller.actor
        )
        return Response(self.shown(document))

    @documented("Delete a document", answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, document_id: str) -> Response:
        delete_document(access_document(self.caller, document_id, Power.RUN), actor=self.caller.actor)
        return Response(status=204)


class DocumentRecrawl(DocumentEndpoint):
    @documented("Crawl a document's site again", body=RecrawlOptions, answers={202: Document})
    def post(self, request: Request, document_id: str) -> Response:
        document = access_document(self.caller, document_id, Power.ADMIN)
        asked = self.body(RecrawlOptions).get("crawl")
        crawl = None if asked is None else CrawlLimits(**{**(document.crawl_config or {}), **asked})
        return Response(self.shown(recrawl_document(document, crawl, actor=self.caller.actor)), 202)


class DocumentRetry(DocumentEndpoint):
    @documented("Load a document that ended in an error again", answers={202: Document})
    def post(self, request: Request, document_id: str) -> Response:
        document = access_document(self.caller, document_id, Power.RUN)
        if document.url:
            require_to_write_documents(self.caller, Power.ADMIN)
        return Response(self.shown(retry_document(document, actor=self.caller.actor)), 202)
