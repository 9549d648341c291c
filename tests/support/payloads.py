"""One short call, as each platform reports it at the end."""

import hmac
import time

from retell.lib.webhook_auth import symmetric

SECRET = "a-secret-of-the-platform"
STARTED = 1_772_467_200  # 2026-03-02T16:00:00Z
PROMPT = "You are a guide. They own a zeppelin."
GREETING, SAID = "Hello! What's new?", "I keep bees on the roof."


def signed(platform, body, secret=SECRET, age=0):
    now = int(time.time()) - age
    digest = hmac.digest(secret.encode(), f"{now}.{body}".encode(), "sha256").hex()
    return {
        "vapi": {"X-Timestamp": str(now), "X-Signature": digest},
        "retell": {"X-Retell-Signature": symmetric["sign"](body, secret, now * 1000)},
        "elevenlabs": {"ElevenLabs-Signature": f"t={now},v0={digest}"},
    }[platform]


def tavus(metadata=None):
    return {
        "conversation_id": "c0001",
        "event_type": "application.transcription_ready",
        "message_type": "application",
        "timestamp": "2026-03-02T16:05:00.000000Z",
        "properties": {
            "transcript": [
                {"role": "system", "content": PROMPT},
                {"role": "assistant", "content": GREETING, "timestamp": STARTED + 1.0},
                {
                    "role": "user",
                    "content": f"<user_appearance>A zeppelin\nbadge.</user_appearance> {SAID}",
                    "timestamp": STARTED + 4.0,
                },
                {"role": "assistant", "content": None, "tool_calls": [{"id": "t", "type": "function"}]},
                {"role": "tool", "content": "zeppelin"},
            ]
        },
    }


def vapi(metadata=None):
    return {
        "message": {
            "type": "end-of-call-report",
            "startedAt": "2026-03-02T16:00:00.000Z",
            "endedReason": "customer-ended-call",
            "call": {"id": "call-1", "assistantOverrides": {"metadata": metadata}},
            "artifact": {
                "messages": [
                    {"role": "system", "message": PROMPT, "time": STARTED * 1000, "secondsFromStart": 0},
                    {"role": "bot", "message": GREETING, "time": (STARTED + 1) * 1000},
                    {"role": "user", "message": SAID, "time": (STARTED + 4) * 1000},
                    {"role": "tool_calls", "message": "", "toolCalls": [{"id": "t"}]},
                    {"role": "tool_call_result", "result": "zeppelin", "name": "look"},
                ]
            },
        }
    }


def retell(metadata=None):
    def utterance(role, content, start):
        return {"role": role, "content": content, "words": [{"word": "x", "start": start, "end": start + 1}]}

    return {
        "event": "call_ended",
        "call": {
            "call_id": "call-1",
            "call_type": "web_call",
            "access_token": "none",
            "agent_id": "agent-1",
            "agent_version": 1,
            "call_status": "ended",
            "start_timestamp": STARTED * 1000,
            "metadata": metadata,
            "retell_llm_dynamic_variables": {"memory": PROMPT},
            "transcript_object": [
                utterance("agent", GREETING, 1.0),
                utterance("user", SAID, 4.0),
                utterance("transfer_target", "I fly a zeppelin.", 9.0),
            ],
        },
    }


def retell_chat(metadata=None):
    return {
        "event": "chat_ended",
        "chat": {
            "chat_id": "call-1",
            "agent_id": "agent-1",
            "chat_status": "ended",
            "start_timestamp": STARTED * 1000,
            "metadata": metadata,
            "message_with_tool_calls": [
                {"role": "agent", "content": GREETING, "created_timestamp": (STARTED + 1) * 1000},
                {"role": "injected", "content": PROMPT},
                {"role": "user", "content": SAID, "created_timestamp": (STARTED + 4) * 1000},
                {"role": "tool_call_result", "content": "zeppelin", "tool_call_id": "t"},
            ],
        },
    }


def elevenlabs(metadata=None):
    return {
        "type": "post_call_transcription",
        "event_timestamp": STARTED + 300,
        "data": {
            "conversation_id": "call-1",
            "agent_id": "agent-1",
            "status": "done",
            "has_audio": False,
            "has_auxiliary_audio": False,
            "has_user_audio": False,
            "has_response_audio": False,
            "metadata": {"start_time_unix_secs": STARTED, "call_duration_secs": 12},
            "conversation_initiation_client_data": {"dynamic_variables": metadata or {}},
            "transcript": [
                {"role": "agent", "message": GREETING, "time_in_call_secs": 1},
                {"role": "user", "message": SAID, "time_in_call_secs": 4},
                {"role": "agent", "message": None, "time_in_call_secs": 6, "tool_calls": []},
            ],
        },
    }


PAYLOADS = {
    "tavus": tavus,
    "vapi": vapi,
    "retell": retell,
    "retell_chat": retell_chat,
    "elevenlabs": elevenlabs,
}
