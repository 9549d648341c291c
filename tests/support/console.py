"""A member at a store's pages, for tests that go through HTTP."""

import html
import re

from tests.support.members import add_member, client_for


def words_of(response):
    """What a reader sees in the page's main part."""
    markup = response.text[response.text.find("<main") :]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Staff:
    def __init__(self, memory, role="developer", email=None):
        """With no address of their own given, this is the account's one member in the role."""
        account = memory.api.account
        known = None if email else account.memberships.filter(role=role).first()
        self.membership = known or add_member(account, role, email)
        self.client = client_for(self.membership)
        self.url = f"/console/stores/{memory.id}"

    def get(self, path="", **query):
        return self.client.get(self.url + path, query)

    def post(self, path, **form):
        return self.client.post(self.url + path, form)

    def read(self, path="", **query):
        response = self.get(path, **query)
        assert response.status_code == 200
        return words_of(response)

    def do(self, path, **form):
        response = self.post(path, **form)
        assert response.status_code == 302, words_of(response)

    def with_reason(self, reason="Ticket 4411"):
        self.do("/reason", reason=reason)
        return self
