"""A scripted OpenAI-compatible server on loopback, which stands in for the language model.

    def test_something(model):
        model.reply(learned(facts=[fact("Keeps bees", "I keep bees")]))
        model.reply(lambda request: learned(retired=[mention(request.ref("bees"), "I sold the hives")]))
        model.reply(failure(429, headers={"Retry-After": "30"}))

A reply is a dict (sent as the model's JSON), a string (its text), a `Raw` response, or a function from the
`Request` to one of those. With none queued, `model.default` answers.
"""

import hashlib
import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from memory.language.clauses import sentences
from memory.language.terms import content_terms
from memory.providers.chat import forget_dialects
from memory.text.markers import has_words
from memory.text.token_count import count_tokens

LONGEST_WAIT = 30
ROUTES = re.compile(r"/(?:v1|openai/deployments/\w+)/(?:chat/completions|embeddings)(?:\?.*)?")


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """All that the model was shown."""
        return "\n".join(message.get("content") or "" for message in self.body.get("messages", []))

    @property
    def data(self):
        """The JSON document in a learner's or a screening request, else an empty dict."""
        content = self.body["messages"][-1]["content"]
        try:
            return json.loads(content[content.rfind("\n{\n") + 1 :])
        except ValueError:
            return {}

    @property
    def kind(self):
        if self.path.partition("?")[0].endswith("/embeddings"):
            return "embeddings"
        data = self.data if isinstance(self.data, dict) else {}
        if "new_turns" in data:
            return "window"
        return "learner" if "turns" in data else "screening" if "topics" in data else "chat"

    def ref(self, words):
        """The ref of the known fact, event or pin whose text holds these words."""
        known = [*self.data["facts"], *self.data["events"], *self.data["pins"]]
        return next(item["ref"] for item in known if words.lower() in item["text"].lower())


@dataclass
class Raw:
    """A whole HTTP response. `trickle` is the seconds for which it first sends only blank lines."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    trickle: float = 0


HANG_UP = Raw(status=0)


def completion(content, *, finish_reason="stop", refusal=None, prompt_tokens=100):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": count_tokens(ascii(content))}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Raw({"id": "scripted", "object": "chat.completion", "choices": [choice], "usage": usage})


def failure(status, message="Something went wrong.", *, headers=None, **details):
    """An error in OpenAI's shape. With status 200 it is OpenRouter's error inside a success."""
    return Raw({"error": {"message": message, **details}}, status, headers or {})


def cut_off():
    return completion('{"facts": [{"evidence": [{"turn": 0, "quo', finish_reason="length")


def _evidence(quotes):
    """A quote is its words, or (turn, words). Validation finds the turn of words that have none."""
    pairs = [(0, quote) if isinstance(quote, str) else quote for quote in quotes]
    return [{"turn": turn, "quote": quote} for turn, quote in pairs]


def fact(text, *quotes, **fields):
    defaults = {"section": "background", "subject": "", "attribute": "", "salience": 0.5, "essential": False}
    links = {"lasts_days": None, "replaces": [], "ended_by": None, "contradicts_pin": None}
    return {"evidence": _evidence(quotes), "basis": "said", "text": text} | defaults | links | fields


def event(kind, text, *quotes, **fields):
    defaults = {"by": "person", "starts_on": None, "ends_on": None, "follow_up": False, "recurs_days": None}
    item = {"evidence": _evidence(quotes), "kind": kind, "text": text, "salience": 0.5, "settled_by": None}
    return item | {"basis": "said"} | defaults | fields


def mention(ref, *quotes):
    return {"evidence": _evidence(quotes), "ref": ref}


def follow_up(ref, outcome, *quotes, starts_on=None, ends_on=None):
    return mention(ref, *quotes) | {"outcome": outcome, "starts_on": starts_on, "ends_on": ends_on}


def line(text, *quotes, salience=0.5):
    return {"evidence": _evidence(quotes), "text": text, "salience": salience}


def learned(*, facts=(), reinforced=(), retired=(), events=(), follow_ups=(), summary=()):
    """A learner's reply, from `fact`, `mention`, `event`, `follow_up` and `line`."""
    lists = {"facts": facts, "reinforced": reinforced, "retired": retired, "events": events}
    return {
        name: list(items) for name, items in (lists | {"follow_ups": follow_ups, "summary": summary}).items()
    }


def screened(request, *words):
    """A screening reply that flags the texts which hold any of these words."""
    texts = request.data["texts"]
    return {"touching": [item["id"] for item in texts if any(word in item["text"] for word in words)]}


def minimal(request):
    """For a learner, one summary line of the person's first sentence. For screening, nothing flagged."""
    if request.kind == "screening":
        return screened(request)
    if request.kind != "learner":
        return "Hello."
    for turn in request.data["turns"]:
        for span in sentences(turn["text"]) if turn["by"] == "person" else ():
            quote = " ".join(span.of(turn["text"]).split()[:30])
            if has_words(quote) and content_terms(quote):
                return learned(summary=[line(quote, (turn["turn"], quote))])
    return learned()


class Gate:
    """Holds a reply back. `wait()` returns once the request is in, and `release()` lets the reply go."""

    def __init__(self):
        self.arrived, self.released = threading.Event(), threading.Event()

    def wait(self):
        assert self.arrived.wait(LONGEST_WAIT), "The model was never called."

    def release(self):
        self.released.set()


class ModelServer:
    """Also a context manager, for a server outside the `model` fixture."""

    name = "scripted-model"

    def __init__(self):
        self.requests = []
        self.default = minimal
        self.delay = 0
        self.dimensions = 768
        self.embeddings = self._vectors
        self._queue, self._gates, self._errors = deque(), [], []
        self._stopping = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        for gate in self._gates:
            gate.release()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def environment(self):
        """What points another process at this server."""
        return {"THROUGHLINE_MODEL": self.name, "OPENAI_BASE_URL": self.url}

    def reply(self, *replies):
        self._queue.extend(replies)

    def hold(self, reply=None):
        """Queue a reply, by default the default one, that is sent once the returned gate is released."""
        gate = Gate()
        self._gates.append(gate)

        def held(request):
            gate.arrived.set()
            gate.released.wait(LONGEST_WAIT)
            return self.default if reply is None else reply

        self.reply(held)
        return gate

    def calls(self, kind):
        """The requests of one kind: learner, screening, window, chat or embeddings."""
        return [request for request in self.requests if request.kind == kind]

    def _answer(self, request):
        self.requests.append(request)
        reply = self.embeddings if request.kind == "embeddings" else self._next()
        self._stopping.wait(self.delay)
        try:
            while callable(reply):
                reply = reply(request)
        except Exception as error:
            self._errors.append(error)
            return failure(500, "The test's script failed.")
        if isinstance(reply, Raw):
            return reply
        content = reply if isinstance(reply, str) else json.dumps(reply, default=str)
        return completion(content, prompt_tokens=count_tokens(request.text))

    def _next(self):
        try:
            return self._queue.popleft()
        except IndexError:
            return self.default

    def _vectors(self, request):
        texts = request.body["input"]
        size = request.body.get("dimensions") or self.dimensions
        data = [
            {"object": "embedding", "index": index, "embedding": _vector(text, size)}
            for index, text in enumerate([texts] if isinstance(texts, str) else texts)
        ]
        return Raw({"object": "list", "model": request.body["model"], "data": data})


def _vector(text, size):
    """The sum of a fixed random vector for each word, so that texts with words in common are near."""
    seeds = [hashlib.sha256(ascii(term).encode()).digest()[:8] for term in content_terms(text) or [text]]
    total = sum(np.random.default_rng(list(seed)).standard_normal(size) for seed in seeds)
    return (total / np.linalg.norm(total)).tolist()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256  # Workers connect dozens at a time.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if ROUTES.fullmatch(self.path):
            reply = self.server.script._answer(Request(self.path, headers, body))
        else:
            reply = Raw("404 page not found", 404)
        try:
            if reply is not HANG_UP:
                self._send(reply)
        except ConnectionError:
            self.close_connection = True

    def _send(self, reply):
        is_text = isinstance(reply.body, str)
        self.send_response(reply.status)
        content_type = "text/plain" if is_text else "application/json"
        for name, value in ({"Content-Type": content_type} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for _ in range(int(reply.trickle / 0.05)):
            self.wfile.write(b"\n")
            self.server.script._stopping.wait(0.05)
        self.wfile.write((reply.body if is_text else json.dumps(reply.body)).encode())

    def log_message(self, *arguments):
        """Quiet, so that a test which reads the logs sees only the product's."""


@pytest.fixture
def model(settings):
    """The scripted server, configured as the language model."""
    forget_dialects()
    with ModelServer() as server:
        settings.MODEL = server.name
        settings.OPENAI_BASE_URL = server.url
        settings.OPENAI_API_KEY = ""
        yield server
