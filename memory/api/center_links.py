"""The person's way into the memory center."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_store
from memory.actions.center_links import issue_center_link
from memory.api.base import Endpoint, documented
from memory.api.callbacks import public_url


class CenterLink(serializers.Serializer):
    url = serializers.CharField(help_text="It works once. Give it to the person and to nobody else.")
    expires_at = serializers.DateTimeField()


class CenterLinks(Endpoint):
    @documented("Make a link to the person's memory center", answers={201: CenterLink})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        link = issue_center_link(store, actor=self.caller.actor)
        issued = {"url": public_url(request, link.path), "expires_at": link.expires_at}
        return Response(CenterLink(issued).data, 201)
