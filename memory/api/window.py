"""A call's window."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.actions.conversations import is_erased
from memory.actions.window import ask_for_summary
from memory.api.base import Endpoint, documented
from memory.errors import Missing
from memory.window.building import DEFAULT_TOKENS, Window, build_window


class WindowQuery(serializers.Serializer):
    max_tokens = serializers.IntegerField(
        min_value=0,
        max_value=100_000,
        default=DEFAULT_TOKENS,
        help_text="The budget for the summary and the messages together.",
    )
    before = serializers.IntegerField(
        min_value=0,
        max_value=limits.MESSAGES,
        required=False,
        help_text="If you keep your own turns from this position on: only the summary of the rest.",
    )


class WindowMessage(serializers.Serializer):
    role = serializers.CharField()
    content = serializers.CharField()


class CallWindow(serializers.Serializer):
    summary = serializers.CharField(allow_blank=True, help_text="What came before the messages, in brief.")
    messages = WindowMessage(many=True, help_text="The latest turns, oldest first.")
    tokens = serializers.IntegerField()
    not_saved_because = serializers.CharField(
        allow_null=True,
        help_text="Why new turns are not kept, and so are missing here: paused, no_consent, held_out, "
        "memory_off, read_only, erased, restored or off_the_record.",
    )
    pending_turns = serializers.IntegerField(
        help_text="Saved turns that it leaves out until a worker has checked or read them."
    )


class ConversationWindow(Endpoint):
    @documented(
        "Read the latest turns, and a summary of the earlier ones",
        query=WindowQuery,
        answers={200: CallWindow},
    )
    def get(self, request: Request, conversation_id: str) -> Response:
        try:
            conversation = self.conversation_to_read(conversation_id)
        except Missing:
            # A call can be erased while it goes on, and its runtime has done nothing wrong.
            if not is_erased(self.caller.account, conversation_id):
                raise
            return Response(CallWindow(Window(not_saved_because="erased")).data)
        given = self.query(WindowQuery)
        window = build_window(conversation, given["max_tokens"], given.get("before"))
        if window.needs_workers:
            ask_for_summary(conversation)
        return Response(CallWindow(window).data)
