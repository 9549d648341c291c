"""Webhooks out, and their delivery log."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_webhook, webhooks_visible_to
from memory.actions.webhooks import add_webhook, remove_webhook, resend_failed
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.api.fields import Several, Text
from memory.integrations.webhooks import signing_secret
from memory.models import Webhook as WebhookRow


class NewWebhook(serializers.Serializer):
    url = Text(2000)
    events = Several(
        child=serializers.ChoiceField(WebhookRow.Event.values),
        max_length=10,
        required=False,
        help_text="Default: all but `merged` and `follow_up_due`.",
    )


class Webhook(serializers.Serializer):
    webhook_id = serializers.UUIDField(source="id")
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.CharField())
    created_at = serializers.DateTimeField()


class AddedWebhook(Webhook):
    secret = serializers.CharField(help_text="Verifies signatures. It is shown only here.")


class WebhookDelivery(serializers.Serializer):
    delivery_id = serializers.UUIDField(source="id")
    event = serializers.CharField()
    ids = serializers.DictField(source="data")
    state = serializers.CharField(help_text="pending, delivered or failed.")
    attempts = serializers.IntegerField()
    status_code = serializers.IntegerField(allow_null=True)
    error_code = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


class WebhookList(Endpoint):
    @documented("List webhooks", query=Paging, answers={200: page_of(Webhook)})
    def get(self, request: Request) -> Response:
        self.caller.require(Power.ADMIN)
        return self.paged(webhooks_visible_to(self.caller), Webhook, self.query(Paging))

    @documented("Add a webhook", body=NewWebhook, answers={201: AddedWebhook})
    def post(self, request: Request) -> Response:
        self.caller.require(Power.ADMIN)
        self.caller.require_every_pal()
        webhook = add_webhook(self.caller.account, **self.body(NewWebhook), actor=self.caller.actor)
        return Response({**Webhook(webhook).data, "secret": signing_secret(webhook)}, 201)


class WebhookDetail(Endpoint):
    @documented("Remove a webhook", answers={204: None})
    def delete(self, request: Request, webhook_id: str) -> Response:
        remove_webhook(access_webhook(self.caller, webhook_id), actor=self.caller.actor)
        return Response(status=204)


class WebhookLog(Endpoint):
    @documented(
        "List a webhook's deliveries, newest first", query=Paging, answers={200: page_of(WebhookDelivery)}
    )
    def get(self, request: Request, webhook_id: str) -> Response:
        deliveries = access_webhook(self.caller, webhook_id).deliveries.order_by("-created_at", "id")
        return self.paged(deliveries, WebhookDelivery, self.query(Paging))


class WebhookResend(Endpoint):
    @documented("Send the failed deliveries again", answers={202: None})
    def post(self, request: Request, webhook_id: str) -> Response:
        resend_failed(access_webhook(self.caller, webhook_id), actor=self.caller.actor)
        return Response(status=202)
