"""A second press of a button does nothing more: it gets the answer that the first one got.

Django masks the CSRF token anew each time that it draws a page. So the same token with the same fields is the
same form sent again, and no form or view has to do anything to be covered.
"""

import json
import pickle
from collections.abc import Collection
from contextlib import ExitStack
from time import monotonic, sleep

from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from memory.access.ciphers import cipher_for
from memory.actions.audit import watching_changes
from memory.errors import Busy
from memory.models import AuditEntry
from memory.shares import SECOND_PRESSES
from portal.actions.presses import answer_press, claim_press, release_press
from portal.common.http import PageRequest, render_refusal
from portal.common.middleware import Handler
from portal.models import Press

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.2


def once_per_press(get_response: Handler) -> Handler:
    """It stands outside the session and the messages, so that their cookies are part of the answer."""

    def middleware(request: PageRequest) -> HttpResponse:
        if request.method != "POST" or len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return get_response(request)
        browser, sent = _describe(request)
        try:
            press = _claim_or_await(_digest(sent), _digest(browser))
        except Busy as busy:
            return render_refusal(request, busy)
        # An answer may hold a new API key or a session's cookie. The server does not keep what opens it.
        cipher = cipher_for(f"portal.presses {sent}")
        if press.answer is not None:
            return pickle.loads(cipher.decrypt(bytes(press.answer)))
        with watching_changes() as changes:
            response = get_response(request)
        if again := _second_answer(request, response, changes):
            answer_press(press, cipher.encrypt(pickle.dumps(again)))
        else:
            release_press(press)
        return response

    return middleware


def _describe(request: PageRequest) -> tuple[str, str]:
    """The browser, and the whole request. With the cookies in it, no answer can reach another sign-in."""
    cookies = sorted(pair for pair in request.COOKIES.items() if pair[0] != CookieStorage.cookie_name)
    files = [(name, file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)]
    form = [request.get_full_path(), bool(request.htmx), list(request.POST.lists()), files]
    return json.dumps(cookies), json.dumps([cookies, form])


def _digest(text: str) -> str:
    return salted_hmac("portal.presses", text, algorithm="sha256").hexdigest()


def _claim_or_await(digest: str, browser_digest: str) -> Press:
    """A press that has its answer, or else one that this request is to carry out."""
    give_up_at, waiting = monotonic() + PATIENCE_SECONDS, False
    with ExitStack() as held:
        while monotonic() < give_up_at:
            press, is_first = claim_press(digest, browser_digest)
            if is_first or press.answer is not None:
                return press
            if not waiting:
                held.enter_context(SECOND_PRESSES.place())
                waiting = True
            sleep(POLL_SECONDS)
    raise Busy(_("Your first press is still being worked on. Reload the page in a while to see how it went."))


def _second_answer(
    request: PageRequest, response: HttpResponse, changes: Collection[int]
) -> HttpResponse | None:
    """None if the view may simply run again, as for a search, a preview, a download or a refusal."""
    if response.status_code >= 400 or response.streaming or "Content-Disposition" in response:
        return None
    if not response.content:
        return response
    # An import's preview makes its changes and rolls them back.
    if not AuditEntry.objects.filter(id__in=changes).exists():
        return None
    # htmx shows the first answer, whereas a browser drops it when the form is sent again.
    return HttpResponseClientRefresh() if request.htmx else response
