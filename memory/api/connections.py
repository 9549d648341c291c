"""Setting up a PAL's URL for a platform that has one webhook for each agent."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Caller, Power, access_pal
from memory.actions.connections import (
    connect_platform,
    connection_statuses,
    disconnect_platform,
    platform_named,
    set_up_inbound,
)
from memory.api.base import Endpoint, documented, page_of, public_url
from memory.api.fields import Flag, Text
from memory.db.transactions import atomic
from memory.integrations.signatures import inbound_headers
from memory.models import Connection, Pal


class PlatformSecret(serializers.Serializer):
    """What is left out stays as it was."""

    secret = Text(
        1000,
        required=False,
        help_text="What the platform signs with. Needed at first, and never shown again.",
    )
    inbound = Flag(
        required=False,
        help_text="Know inbound callers by their `phone`. Off at first: caller id can be faked, and phones "
        "are shared.",
    )
    assistant_id = Text(required=False, allow_blank=True, help_text="Vapi's assistant for inbound calls.")
    variables = serializers.DictField(
        child=Text(limits.VARIABLE_CHARACTERS, allow_blank=True),
        required=False,
        help_text="The agent's own variables, to send beside ours. ElevenLabs needs every one.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError({"secret": "This field is required."})
        return attrs


class PlatformConnection(serializers.Serializer):
    platform = serializers.CharField()
    url = serializers.CharField(help_text="The agent's webhook. It is the same whatever the secret.")
    status = serializers.CharField(help_text="connected, not_connected or secret_unreadable.")
    secret_set_at = serializers.DateTimeField(allow_null=True)
    inbound = serializers.BooleanField()
    inbound_url = serializers.CharField(help_text="For the platform's inbound webhook. `url` works too.")
    inbound_headers = serializers.DictField(
        child=serializers.CharField(),
        help_text="What ElevenLabs must send there. Shown only to an admin key for every PAL.",
    )
    assistant_id = serializers.CharField(allow_blank=True)
    variables = serializers.DictField(child=serializers.CharField(allow_blank=True))


def _shown(request: Request, caller: Caller, pal: Pal) -> dict[str, dict[str, Any]]:
    shown, sees_headers = {}, caller.power >= Power.ADMIN and caller.pal_ids is None
    for each in connection_statuses(pal):
        connection = each.connection or Connection()
        shown[each.platform.value] = {
            "platform": each.platform,
            "url": public_url(request, each.path),
            "status": each.status,
            "secret_set_at": each.set_at,
            "inbound": connection.inbound,
            "inbound_url": public_url(request, each.inbound_path),
            "inbound_headers": inbound_headers(connection) if sees_headers else {},
            "assistant_id": connection.assistant_id,
            "variables": connection.variables,
        }
    return shown


class PlatformList(Endpoint):
    @documented(
        "List a PAL's URLs for Vapi, Retell and ElevenLabs", answers={200: page_of(PlatformConnection)}
    )
    def get(self, request: Request, pal_id: str) -> Response:
        data = list(_shown(request, self.caller, access_pal(self.caller, pal_id)).values())
        return Response({"data": data, "total_count": len(data)})


class PlatformDetail(Endpoint):
    @documented(
        "Set a platform's signing secret, or set up its inbound calls",
        body=PlatformSecret,
        answers={200: PlatformConnection},
    )
    @atomic
    def put(self, request: Request, pal_id: str, platform: str) -> Response:
        pal = access_pal(self.caller, pal_id, Power.ADMIN)
        given, named = self.body(PlatformSecret), platform_named(platform)
        opens_it = "secret" in given or given.get("inbound")
        if "secret" in given:
            connect_platform(pal, named, given.pop("secret"), actor=self.caller.actor)
        if given:
            set_up_inbound(pal, named, **given, actor=self.caller.actor)
        shown = _shown(request, self.caller, pal)[platform]
        if shown["inbound"] and opens_it:
            # Whoever can sign an inbound call can look up any number in the account. This undoes the change.
            self.caller.require_every_pal()
        return Response(shown)

    @documented("Stop taking a platform's calls", answers={204: None})
    def delete(self, request: Request, pal_id: str, platform: str) -> Response:
        pal = access_pal(self.caller, pal_id, Power.ADMIN)
        disconnect_platform(pal, platform_named(platform), actor=self.caller.actor)
        return Response(status=204)
