"""Export and import of a store."""

from io import BytesIO
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Caller, Power, access_store, has_every_pal_of, pals_visible_to
from memory.actions.exports import import_store, restore_former_tags
from memory.actions.pals import create_pal, pal_to_write
from memory.api.base import Endpoint, documented
from memory.api.fields import PublicId, Tag
from memory.api.stores import StoreSummary
from memory.db.transactions import atomic
from memory.errors import TooLarge
from memory.exports.exporting import export_store
from memory.exports.stream_reader import read_export
from memory.helper_processes import read_in_helper
from memory.models import Store
from memory.models.export_format import Export
from memory.shares import EXPORTS, IMPORTS


class ImportQuery(serializers.Serializer):
    pal_id = PublicId(required=False, help_text="In place of the export's.")
    tag = Tag(required=False, help_text="In place of the export's participant tag or group tag.")


class StoreExport(Endpoint):
    @documented("Export a store as one document", answers={200: OpenApiTypes.OBJECT})
    @EXPORTS.limit
    def get(self, request: Request, memory_store_id: str) -> HttpResponse:
        document = export_store(access_store(self.caller, memory_store_id), actor=self.caller.actor)
        return HttpResponse(document, content_type="application/json")


class StoreImport(Endpoint):
    def refuse_length(self, length: int) -> None:
        if length > limits.IMPORT_BYTES:
            raise TooLarge(f"An import is at most {limits.IMPORT_BYTES // 1024**3} GB.")

    @documented(
        "Restore a store from an export",
        query=ImportQuery,
        body=OpenApiTypes.OBJECT,
        answers={201: StoreSummary},
    )
    @IMPORTS.limit
    def post(self, request: Request) -> Response:
        self.caller.require(Power.ADMIN)
        given = self.query(ImportQuery)
        with TemporaryFile() as file:
            copyfileobj(request.stream or BytesIO(), file)
            store = read_in_helper(_import, file, self.caller, given.get("pal_id"), given.get("tag", ""))
        return Response(StoreSummary(store).data, 201)


def _import(file: IO[bytes], caller: Caller, pal_id: str | None, tag: str) -> Store:
    with read_export(file) as export:
        return _restore(export, caller, pal_id or export.store.pal_id, tag)


@atomic
def _restore(export: Export, caller: Caller, pal_id: str, tag: str) -> Store:
    head = export.store
    if caller.may_name(pal_id) and not pals_visible_to(caller).filter(public_id=pal_id).exists():
        create_pal(caller.account, pal_id, name=head.pal_name, preset=head.role, actor=caller.actor)
    if head.participant and not has_every_pal_of(caller, tag or head.participant.tag):
        # Either would open what other PALs know of the person.
        head.participant.email = head.participant.phone = ""
    store = import_store(pal_to_write(caller, pal_id), export, tag=tag, actor=caller.actor)
    if caller.pal_ids is None:
        restore_former_tags(store, head.participant)
    return store
