"""A PAL runtime's view of the API, for tests that go through HTTP."""

import json
from itertools import count

from django.test import Client

from consolidation.tasks import work_once
from memory.access.actors import SYSTEM
from memory.actions.keys import create_key, ensure_account

MONDAY = "2026-03-02T16:00:00Z"

_numbers = count(1)


def messages(*lines):
    """Messages from lines. A line that starts with "P: " is the PAL's, "S: " the system's."""
    roles = {"P: ": "assistant", "S: ": "system"}
    return [
        {"role": roles[line[:3]], "content": line[3:]}
        if line[:3] in roles
        else {"role": "user", "content": line}
        for line in lines
    ]


def work():
    """Do what the workers would, in this process, until nothing is due."""
    while work_once():
        pass


def under(heading, text):
    """The lines of a context under the heading that starts so."""
    return text.partition(f"## {heading}")[2].partition("\n\n")[0].lower()


class Api:
    """A client with a key."""

    def __init__(self, account_name, level="admin", pal_ids=None):
        self.account = ensure_account(account_name, actor=SYSTEM)
        self.key, self.secret = create_key(
            self.account, name="tests", level=level, pal_ids=pal_ids, actor=SYSTEM
        )

    def with_key(self, level, pal_ids=None):
        return Api(self.account.name, level, pal_ids)

    def request(self, method, path, body=None, **query):
        return Client(headers={"x-api-key": self.secret}).generic(
            method,
            path,
            "" if body is None else json.dumps(body),
            content_type="application/json",
            query_params=query or None,
        )

    def get(self, path, **query):
        return self.request("GET", path, **query)

    def post(self, path, body=None, **query):
        return self.request("POST", path, body, **query)

    def put(self, path, body=None, **query):
        return self.request("PUT", path, body, **query)

    def patch(self, path, body=None):
        return self.request("PATCH", path, body)

    def delete(self, path, **query):
        return self.request("DELETE", path, **query)

    def pal(self, pal_id, **fields):
        return ok(self.post("/v2/pals", {"pal_id": pal_id, **fields}))

    def person(self, tag="anna", pal="guide"):
        return Memory(self, pal, participant_tag=tag)

    def person_of(self, role):
        """Someone who talks to a new PAL of that preset, which is named after it."""
        self.pal(role, role=role)
        return self.person("anna", role)

    def group(self, tag, pal="guide"):
        return Memory(self, pal, group_tag=tag)


def ok(response):
    assert response.status_code < 300, response.content
    return response.json() if response.content else None


class Memory:
    """One store, as a runtime uses it."""

    def __init__(self, api, pal, **whose):
        self.api, self.pal, self.tag = api, pal, whose.get("participant_tag")
        self.id = api.post("/v2/memory-stores", {"pal_id": pal, **whose}).json()["memory_store_id"]
        self.url = f"/v2/memory-stores/{self.id}"

    def send(self, *lines, at=None, **fields):
        """POST /v2/conversations, and the response."""
        body = {"pal_id": self.pal, "participant_tag": self.tag, "conversation_id": f"call-{next(_numbers)}"}
        if lines:
            body["messages"] = messages(*lines)
        return self.api.post("/v2/conversations", body | ({"started_at": at} if at else {}) | fields)

    def start(self, *lines, **fields):
        return Call(self.api, ok(self.send(*lines, **fields)))

    def talk(self, *lines, **fields):
        """Hand over a finished conversation and learn from it."""
        call = self.start(*lines, ended=True, **fields)
        work()
        return call

    def context(self, at=None, **query):
        return ok(self.api.get(f"{self.url}/context", **query, **({"at": at} if at else {})))

    def text(self, at=None, **query):
        return self.context(at, **query)["text"]

    def follow_ups(self, at=None):
        return [event["text"] for event in self.context(at)["follow_ups"]]

    def facts(self, word="", **query):
        return _with(word, ok(self.api.get(f"{self.url}/profile", limit=200, **query))["data"])

    def fact(self, word, **query):
        (only,) = self.facts(word, **query)
        return only

    def events(self, word="", **query):
        """Events other than summaries, unless a `kind` is given."""
        found = _with(word, ok(self.api.get(f"{self.url}/timeline", limit=200, **query))["data"])
        return [
            event for event in found if "kind" in query or event["kind"] not in ("conversation", "rollup")
        ]

    def event(self, word, **query):
        (only,) = self.events(word, **query)
        return only

    def search(self, query, **fields):
        return ok(self.api.post(f"{self.url}/search", {"query": query, **fields}))["data"]

    def pin(self, text, **fields):
        return ok(self.api.post(f"{self.url}/pinned", {"memory": text, **fields}))

    def forget(self, word):
        ok(self.api.delete(f"{self.url}/profile/{self.fact(word)['fact_id']}"))

    def correct(self, word, text, reason):
        url = f"{self.url}/profile/{self.fact(word)['fact_id']}"
        return ok(self.api.patch(url, {"text": text, "reason": reason}))

    def set(self, **fields):
        return ok(self.api.patch(self.url, fields))

    def off_limits(self, topic):
        return ok(self.api.post(f"{self.url}/off-limits", {"topic": topic}))


class Call:
    def __init__(self, api, started):
        self.api, self.started = api, started
        self.id, self.context = started["conversation_id"], started["conversational_context"]
        self.url = f"/v2/conversations/{self.id}"

    def say(self, *lines, **fields):
        return ok(self.api.post(f"{self.url}/messages", {"messages": messages(*lines), **fields}))

    def end(self, *lines):
        ok(self.api.post(f"{self.url}/end", {"messages": messages(*lines)} if lines else {}))
        work()

    def call_back(self, *lines):
        """The platform's end-of-call payload, sent with no key."""
        payload = {
            "event_type": "application.transcription_ready",
            "properties": {"transcript": messages(*lines)},
        }
        answer = ok(Client().post(self.started["callback_url"], payload, content_type="application/json"))
        work()
        return answer

    def use(self, tool, token=None, **arguments):
        """Call one of the PAL's tools, as the PAL does."""
        tools = self.started["tools"]
        headers = {"Authorization": f"Bearer {token or tools['token']}"}
        url = f"{tools['url']}/memory_{tool}"
        return Client().post(url, arguments, content_type="application/json", headers=headers)

    def reprocess(self):
        ok(self.api.post(f"{self.url}/reprocess"))
        work()

    @property
    def state(self):
        return ok(self.api.get(self.url))

    @property
    def status(self):
        return self.state["status"]

    @property
    def turns(self):
        return ok(self.api.get(f"{self.url}/messages", limit=200))["data"]

    @property
    def words(self):
        return [turn["content"] for turn in self.turns]


def _with(word, items):
    return [item for item in items if word.lower() in item["text"].lower()]
