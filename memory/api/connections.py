"""Setting up a PAL's URL for a platform that has one webhook for each agent."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_pal
from memory.actions.connections import (
    connect_platform,
    connection_statuses,
    disconnect_platform,
    platform_named,
)
from memory.api.base import Endpoint, documented, page_of, public_url
from memory.api.fields import Text
from memory.models import Pal


class PlatformSecret(serializers.Serializer):
    secret = Text(1000, help_text="What the platform signs with. It is never shown again.")


class PlatformConnection(serializers.Serializer):
    platform = serializers.CharField()
    url = serializers.CharField(help_text="The agent's webhook. It is the same whatever the secret.")
    status = serializers.CharField(help_text="connected, not_connected or secret_unreadable.")
    secret_set_at = serializers.DateTimeField(allow_null=True)


def _shown(request: Request, pal: Pal) -> dict[str, dict[str, Any]]:
    return {
        each.platform: {
            "platform": each.platform,
            "url": public_url(request, each.path),
            "status": each.status,
            "secret_set_at": each.set_at,
        }
        for each in connection_statuses(pal)
    }


class PlatformList(Endpoint):
    @documented(
        "List a PAL's URLs for Vapi, Retell and ElevenLabs", answers={200: page_of(PlatformConnection)}
    )
    def get(self, request: Request, pal_id: str) -> Response:
        data = list(_shown(request, access_pal(self.caller, pal_id)).values())
        return Response({"data": data, "total_count": len(data)})


class PlatformDetail(Endpoint):
    @documented("Set a platform's signing secret", body=PlatformSecret, answers={200: PlatformConnection})
    def put(self, request: Request, pal_id: str, platform: str) -> Response:
        pal = access_pal(self.caller, pal_id, Power.ADMIN)
        secret = self.body(PlatformSecret)["secret"]
        connect_platform(pal, platform_named(platform), secret, actor=self.caller.actor)
        return Response(_shown(request, pal)[platform])

    @documented("Stop taking a platform's calls", answers={204: None})
    def delete(self, request: Request, pal_id: str, platform: str) -> Response:
        pal = access_pal(self.caller, pal_id, Power.ADMIN)
        disconnect_platform(pal, platform_named(platform), actor=self.caller.actor)
        return Response(status=204)
