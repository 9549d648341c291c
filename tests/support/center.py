"""A person in the memory center, for tests that go through HTTP."""

import re
from html import unescape
from urllib.parse import urlsplit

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


def fact_path(memory, word, action, **query):
    return f"/facts/{memory.fact(word, **query)['fact_id']}/{action}"


def event_path(memory, word, action, **query):
    return f"/events/{memory.event(word, **query)['event_id']}/{action}"
