"""One inbound phone call, as each platform asks about it and later reports it, sending the reply back."""

import time
from dataclasses import dataclass, field

from elevenlabs import ConversationInitiationClientDataRequestInput, GetConversationResponseModel
from retell.types import PhoneCallResponse

CALLER, CALLED = "+14155550123", "+12125550100"


@dataclass
class PhoneCall:
    id: str
    caller: object = CALLER
    outbound: bool = False
    reply: dict = field(default_factory=dict)


class VapiCall(PhoneCall):
    def request(self):
        return self._message("assistant-request")

    @property
    def variables(self):
        assert self.reply.keys() == {"assistantId", "assistantOverrides"}
        return self.reply["assistantOverrides"]["variableValues"]

    def report(self, said, at):
        turns = [{"role": "user", "message": said, "time": at * 1000, "secondsFromStart": 0}]
        payload = self._message("end-of-call-report", endedReason="hangup", artifact={"messages": turns})
        payload["message"]["call"] |= self.reply
        return payload

    def _message(self, kind, **more):
        customer = {"sipUri" if str(self.caller).startswith("sip:") else "number": self.caller}
        direction = "outboundPhoneCall" if self.outbound else "inboundPhoneCall"
        call = {"id": self.id, "orgId": "org-1", "type": direction, "customer": customer}
        parties = {"customer": customer, "phoneNumber": {"provider": "twilio", "number": CALLED}}
        return {"message": {"type": kind, "timestamp": time.time() * 1000, "call": call, **parties, **more}}


class RetellCall(PhoneCall):
    def request(self):
        return {"event": "call_inbound", "call_inbound": self._parties() | {"call_id": self.id}}

    @property
    def variables(self):
        return self.reply["call_inbound"]["dynamic_variables"]

    def report(self, said, at):
        given = self.reply.get("call_inbound", {})
        call = self._parties() | {
            "call_id": self.id,
            "call_type": "phone_call",
            "direction": "outbound" if self.outbound else "inbound",
            "agent_version": 1,
            "call_status": "ended",
            "start_timestamp": at * 1000,
            "metadata": given.get("metadata"),
            "retell_llm_dynamic_variables": given.get("dynamic_variables"),
            "transcript_object": [
                {"role": "user", "content": said, "words": [{"word": "x", "start": 0, "end": 1}]}
            ],
        }
        PhoneCallResponse.model_validate(call)
        return {"event": "call_ended", "call": call}

    def _parties(self):
        return {"agent_id": "agent-1", "from_number": self.caller, "to_number": CALLED}


class RetellCallWithNoId(RetellCall):
    def request(self):
        return {"event": "call_inbound", "call_inbound": self._parties()}


class ElevenLabsCall(PhoneCall):
    def request(self):
        parties = {"caller_id": self.caller, "called_number": CALLED}
        return parties | {"agent_id": "agent-1", "call_sid": f"CA{self.id}"}

    @property
    def variables(self):
        data = ConversationInitiationClientDataRequestInput.model_validate(self.reply)
        assert data.model_extra["type"] == "conversation_initiation_client_data"
        return data.dynamic_variables

    def report(self, said, at):
        line = {
            "type": "twilio",
            "direction": "outbound" if self.outbound else "inbound",
            "phone_number_id": "number-1",
            "agent_number": CALLED,
            "external_number": self.caller,
            "stream_sid": "MZ1",
            "call_sid": f"CA{self.id}",
        }
        data = dict.fromkeys(
            ("has_audio", "has_auxiliary_audio", "has_user_audio", "has_response_audio"), False
        )
        data |= {
            "conversation_id": f"conv_{self.id.encode().hex()}",
            "agent_id": "agent-1",
            "user_id": None if self.outbound else self.caller,
            "status": "done",
            "metadata": {"start_time_unix_secs": at, "call_duration_secs": 12, "phone_call": line},
            "conversation_initiation_client_data": {
                "dynamic_variables": self.reply.get("dynamic_variables", {})
            },
            "transcript": [{"role": "user", "message": said, "time_in_call_secs": 0}],
        }
        GetConversationResponseModel.model_validate(data)
        return {"type": "post_call_transcription", "data": data}
