"""A person in the memory center, for tests that go through HTTP."""

import re
from html import unescape
from urllib.parse import urljoin, urlsplit

from django.test import Client
from django.utils.html import strip_tags

from tests.support.api import ok


def link_to(memory, api=None):
    """The path of a new link, as the runtime gets it."""
    return urlsplit(ok((api or memory.api).post(f"{memory.url}/center-links"))["url"]).path


def words_of(response):
    """What a reader sees, folds included."""
    return " ".join(unescape(strip_tags(response.content.decode())).split())


class Visitor:
    """A browser without JavaScript that has followed a link to this store."""

    def __init__(self, memory, api=None):
        self.client, self.home = Client(), f"/center/{memory.id}"
        assert self.client.post(link_to(memory, api)).url == self.home

    def get(self, path="", **options):
        return self.client.get(self.home + path, **options)

    def post(self, path, **fields):
        return self.client.post(self.home + path, fields, follow=True)

    def read(self, path=""):
        response = self.get(path)
        assert response.status_code == 200
        return words_of(response)

    def send(self, path, **fields):
        response = self.post(path, **fields)
        assert response.status_code == 200
        return words_of(response)

    def conversations(self):
        """Their paths, latest first."""
        return re.findall(r"/conversations/[0-9a-f-]{36}", self.get("/conversations").content.decode())

    @property
    def is_signed_in(self):
        return self.get().status_code == 200


def page_sizes(visitor, words):
    """The bytes of each kind of page, and of the dialogs that list what would go, by what it is."""
    sizes, seen, waiting = {}, set(), [visitor.home]
    while waiting:
        response = visitor.client.get(path := waiting.pop(0))
        assert response.status_code == 200, path
        sizes[_kind_of(path)] = len(response.content)
        for link in map(unescape, re.findall(r'href="([/?][^"#]*)', response.text)):
            found = urljoin(path, link)
            if found.startswith(visitor.home) and _kind_of(found) not in seen:
                seen.add(_kind_of(found))
                waiting.append(found)
    sizes["/search"] = len(visitor.post("/search", words=words).content)
    sizes["/controls/off-limits, previewed"] = len(visitor.post("/controls/off-limits", topic=words).content)
    return sizes


def _kind_of(path):
    path = re.sub(r"[0-9a-f-]{36}", "ID", path).removeprefix("/center/ID") or "/"
    return re.sub(r"(page|turn)=\d+", r"\1=N", path)


def fact_path(memory, word, action, **query):
    return f"/facts/{memory.fact(word, **query)['fact_id']}/{action}"


def event_path(memory, word, action, **query):
    return f"/events/{memory.event(word, **query)['event_id']}/{action}"
