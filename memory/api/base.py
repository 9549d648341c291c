"""What every endpoint shares: the caller, validated input, paging, and its entry in the OpenAPI schema."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, cast

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.access.gates import Caller, Power, access_conversation, access_store
from memory.actions.audit import record_read
from memory.api.examples import EXAMPLES
from memory.api.fields import Moment, in_zone
from memory.api.parsing import refuse_large_body
from memory.errors import Refused
from memory.models import Conversation, Store

Shape = type[serializers.Serializer]


class Error(serializers.Serializer):
    error = serializers.CharField(help_text="A sentence that names the cause.")
    code = serializers.CharField()
    message = serializers.CharField(required=False, help_text="`error` again, in a document's 401 or 404.")

    def get_fields(self) -> dict[str, serializers.Field]:
        at_fault = serializers.DictField(
            child=serializers.ListField(child=serializers.CharField()), required=False
        )
        return {**super().get_fields(), "fields": at_fault}


class Paging(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50)
    page = serializers.IntegerField(min_value=1, max_value=10_000_000, default=1)


class AtTime(serializers.Serializer):
    at = Moment(required=False, help_text="The time to answer for. Default: now.")


@cache
def page_of(shape: Shape) -> Shape:
    fields = {"data": shape(many=True), "total_count": serializers.IntegerField()}
    page = type(f"{shape.__name__}Page", (serializers.Serializer,), fields)
    return cast(Shape, extend_schema_serializer(many=False)(page))


def documented(
    summary: str, *, body: Any = None, query: Shape | None = None, answers: dict[int, Any]
) -> Callable[[Any], Any]:
    errors = dict.fromkeys((400, 401, 403, 404, 409, 413, 429, 503), Error)
    bodies = EXAMPLES.get(getattr(body, "__name__", ""), {})
    return extend_schema(
        summary=summary,
        request=body,
        parameters=[query] if query else [],
        responses=errors | answers,
        examples=[OpenApiExample(name, value, request_only=True) for name, value in bodies.items()],
    )


def time_asked(given: dict[str, Any], store: Store) -> datetime:
    return (in_zone(given.get("at"), store.zone) or timezone.now()).astimezone(store.zone)


class Endpoint(APIView):
    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.check_size(request)

    def check_size(self, request: Request) -> None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal():
            self.refuse_length(int(length))
        elif "chunked" in request.headers.get("Transfer-Encoding", "").lower():
            raise Refused(
                "Send the body with a Content-Length header, not in chunks.", code="length_required"
            )

    def refuse_length(self, length: int) -> None:
        refuse_large_body(length)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)

    def store_to_read(self, memory_store_id: str, power: Power = Power.READ) -> Store:
        """For an answer that holds what the store remembers. The read goes into the audit log."""
        store = access_store(self.caller, memory_store_id, power)
        record_read(store, actor=self.caller.actor)
        return store

    def conversation_to_read(self, conversation_id: str) -> Conversation:
        conversation = access_conversation(self.caller, conversation_id)
        if conversation.store:
            record_read(conversation.store, actor=self.caller.actor)
        return conversation

    def body(self, shape: Shape) -> dict[str, Any]:
        if not isinstance(self.request.data, dict):
            raise Refused("The body must be a JSON object.")
        return validated(shape, dict(self.request.data))

    def query(self, shape: Shape) -> dict[str, Any]:
        given = self.request.query_params
        lists = (
            name for name, field in shape._declared_fields.items() if isinstance(field, serializers.ListField)
        )
        # As a plain dict, because DRF takes an empty form value for one that was left out.
        return validated(shape, {**given.dict(), **{n: given.getlist(n) for n in lists if n in given}})

    def paged(
        self, rows: QuerySet[Any] | Sequence[Any], shape: Shape, given: dict[str, Any], **context: Any
    ) -> Response:
        page, total = one_page(rows, given)
        return Response({"data": shape(page, many=True, context=context).data, "total_count": total})


def one_page(rows: QuerySet[Any] | Sequence[Any], given: dict[str, Any]) -> tuple[list[Any], int]:
    """The rows that `Paging` asks for, and how many there are in all."""
    start = (given["page"] - 1) * given["limit"]
    page = list(rows[start : start + given["limit"]])
    whole = start == 0 and len(page) < given["limit"]
    return page, len(page) if whole else rows.count() if isinstance(rows, QuerySet) else len(rows)


def validated(shape: Shape, data: dict[str, Any]) -> dict[str, Any]:
    return dict(shared(shape).run_validation(data))


@cache
def shared(shape: Shape) -> serializers.Serializer:
    """One instance for all requests, since copying its fields takes longer than using them."""
    return shape()


def public_url(request: HttpRequest | Request, path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
