"""Filters that Back, a reload and a link bring back, though no name gets into an address.

Addresses end up in browsers' histories and proxies' logs. So a search is posted, and the address that stands
for it holds the typed words encrypted.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from cryptography.fernet import Fernet, InvalidToken
from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django_htmx.http import replace_url

from memory.access.ciphers import cipher_for
from memory.errors import Refused
from memory.models import Account
from portal.common.http import PageRequest

ENCRYPTED = "search"


class SearchForm(forms.Form):
    private_field = "q"

    def __init__(self, request: PageRequest, account: Account) -> None:
        self.request, self.account = request, account
        sent = request.POST if request.method == "POST" else request.GET
        lists = (
            name for name, each in self.base_fields.items() if isinstance(each, forms.MultipleChoiceField)
        )
        asked: dict[str, Any] = sent.dict() | {name: sent.getlist(name) for name in lists if name in sent}
        if token := asked.get(ENCRYPTED):
            asked[self.private_field] = self._decrypt(str(token))
        super().__init__(asked)

    def respond(self, render_results: Callable[[], HttpResponse]) -> HttpResponse:
        """After a POST, leave the browser at an address that gives the same results."""
        if self.request.method != "POST" or not self.is_valid():
            return render_results()
        if "text/html" in self.request.headers.get("Accept", ""):
            return redirect(self._address())
        return replace_url(render_results(), self._address())

    def _address(self) -> str:
        asked = {name: self.data.get(name) for name in self.fields} | {"page": self.request.GET.get("page")}
        if words := asked.pop(self.private_field):
            asked[ENCRYPTED] = self._cipher().encrypt(words.strip().encode()).decode()
        query = urlencode({name: value for name, value in asked.items() if value}, doseq=True)
        return f"{self.request.path}?{query}" if query else self.request.path

    def _decrypt(self, token: str) -> str:
        try:
            return self._cipher().decrypt(token.encode()).decode()
        except InvalidToken:
            raise Refused(
                _("The search in this address is damaged, or was made in another account. Search again.")
            ) from None

    def _cipher(self) -> Fernet:
        return cipher_for(f"portal.search.{self.account.id}")
