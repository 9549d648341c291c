"""The shapes that `messages` may come in."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.errors import Refused
from memory.integrations.messages import read_messages, spoken_words
from tests.support.api import ok

SAID, REPLY, UNSAID = "I keep bees.", "How many hives?", "zeppelin"

LIVEKIT = {
    "items": [
        {"id": "1", "type": "message", "role": "system", "content": [UNSAID]},
        {"id": "2", "type": "agent_handoff", "new_agent_id": UNSAID},
        {"id": "3", "type": "message", "role": "user", "content": [SAID], "transcript_confidence": 0.9},
        {"id": "4", "type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"},
        {"id": "5", "type": "function_call_output", "call_id": "c", "output": UNSAID, "is_error": False},
        {"id": "6", "type": "message", "role": "assistant", "content": [f'<expr type="warm"/> {REPLY}']},
    ]
}
SHAPES = {
    "OpenAI chat": [
        {"role": "developer", "content": UNSAID},
        {
            "role": "user",
            "content": [{"type": "text", "text": SAID}, {"type": "image_url", "image_url": {"url": UNSAID}}],
        },
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function"}]},
        {"role": "tool", "tool_call_id": "c", "content": UNSAID},
        {"role": "assistant", "audio": {"id": "a", "transcript": REPLY}},
    ],
    "OpenAI Responses": [
        {"role": "user", "content": [{"type": "input_text", "text": SAID}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": UNSAID}]},
        {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": UNSAID},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
    ],
    "Anthropic": [
        {"role": "user", "content": SAID},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": UNSAID}, {"type": "tool_use", "id": "c"}],
        },
        {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": UNSAID}]}]},
        {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
    ],
    "LiveKit history": LIVEKIT,
    "LiveKit report": {"job_id": "j", "chat_history": LIVEKIT},
    "Pipecat context": [
        {"role": "user", "content": SAID},
        {"llm": "google", "message": {"parts": [UNSAID]}},
        {"role": "assistant", "content": REPLY},
    ],
    "Pipecat turn events": [
        {"content": None, "timestamp": "2026-03-02T16:00:00.000+00:00", "user_id": "u"},
        {"content": SAID, "timestamp": "2026-03-02T16:00:01.000+00:00", "user_id": "u"},
        {"content": REPLY, "timestamp": "2026-03-02T16:00:03.000+00:00", "interrupted": False},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_works_wherever_messages_are_taken(acme, anna, shape):
    body = {"messages": SHAPES[shape]}
    calls = handed_over, appended, ended = anna.start(**body), anna.start(), anna.start()
    ok(acme.post(f"{appended.url}/messages", body))
    ok(acme.post(f"{ended.url}/end", body))
    ok(acme.post(f"{handed_over.url}/end", body))

    for call in calls:
        said = [(turn["role"], turn["content"]) for turn in call.turns]
        assert said == [("user", SAID), ("assistant", REPLY)]


@pytest.mark.parametrize("time", ["2026-03-02T17:00:00+01:00", 1_772_467_200, 1_772_467_200_000.0])
def test_a_time_may_be_iso_or_seconds_or_milliseconds(time):
    (message,) = read_messages([{"role": "user", "content": SAID, "timestamp": time}]).messages
    assert message.said_at.timestamp() == 1_772_467_200


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"content": SAID}, "needs a role"),
        ({"role": "narrator", "content": SAID}, "needs a role"),
        ({"role": "user", "text": SAID}, "needs its words in content"),
        ({"role": "user", "content": 7}, "must be text"),
        ({"role": "user", "content": SAID, "timestamp": "Monday"}, "is not a time"),
    ],
)
def test_a_message_that_cannot_be_read_is_named(message, cause):
    with pytest.raises(Refused, match=f"essage 1 .*{cause}"):
        read_messages([{"role": "user", "content": "Hello."}, message])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<user_audio_analysis>Calm,\nslow.</user_audio_analysis>\nHello.", "Hello."),
        ("<user_emotions>Sad.</user_emotions>", ""),
        (
            "Hi. <additional_system_instructions><user_screen/>B</additional_system_instructions>",
            "Hi.",
        ),
        ("Hi. <user_appearance>Cut off in the mid", "Hi."),
        ("USER_SPEECH: Hello. VISUAL_SCENE: A kitchen.", "Hello."),
        ("My page has a <div> and 1 < 2.", "My page has a <div> and 1 < 2."),
    ],
)
def test_perception_markup_goes_and_other_markup_stays(text, words):
    assert spoken_words("user", text) == words


WORDS = st.sampled_from(
    "role content type text timestamp items chat_history audio user assistant message user_id".split()  # noqa: SIM905
)
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=10,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(JSON | st.lists(st.fixed_dictionaries({"role": WORDS, "content": JSON, "timestamp": JSON})))
def test_any_json_is_read_or_refused(items):
    try:
        outcome = all(message.text for message in read_messages(items).messages)
    except Refused as refusal:
        outcome = refusal.message.endswith(".")
    assert outcome
