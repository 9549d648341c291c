"""Fields that the vendors' SDKs allow in place of the usual ones."""

from memory.integrations.platforms import read_call
from tests.support.payloads import GREETING, SAID, elevenlabs, retell


def test_retells_scrubbed_transcript_is_read_where_there_is_no_other():
    payload = retell()
    payload["call"]["scrubbed_transcript_with_tool_calls"] = payload["call"].pop("transcript_object")
    assert [message.text for message in read_call(payload).transcript.messages] == [GREETING, SAID]


def test_elevenlabs_user_id_may_be_in_the_initiation_data_alone():
    payload = elevenlabs()
    payload["data"]["conversation_initiation_client_data"]["user_id"] = "anna"
    assert read_call(payload).metadata == {"participant_tag": "anna"}
