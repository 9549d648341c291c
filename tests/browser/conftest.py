import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import DESKTOP, PHONE
from tests.support.chromium import chromium_path
from tests.support.members import client_for

PATIENCE_MILLISECONDS = 20_000


# Not for the whole session: while Playwright runs, the test's thread has an event loop.
@pytest.fixture(scope="module")
def browser(django_db_setup):
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        chromium = playwright.chromium.launch(executable_path=chromium_path())
        yield chromium
        chromium.close()
        connections.close_all()


@pytest.fixture
def open_page(browser, live_server, transactional_db):
    """Opens a page with cookies of its own. An error in its console fails the test.

    `member` is a membership to sign in as, and `statuses` are the HTTP errors that the test means to meet.
    Other options go to Playwright's `new_context`.
    """
    contexts, errors = [], []
    cache.clear()

    def open_page(member=None, *, phone=False, statuses=(), **options):
        defaults = {"viewport": PHONE if phone else DESKTOP, "has_touch": phone, "reduced_motion": "reduce"}
        context = browser.new_context(base_url=live_server.url, **defaults | options)
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        contexts.append(context)
        if member:
            name = settings.SESSION_COOKIE_NAME
            value = client_for(member).cookies[name].value
            context.add_cookies([{"name": name, "value": value, "url": live_server.url}])

        def note(message):
            meant = any(f"status of {status}" in message.text for status in statuses)
            if message.type in ("error", "warning") and not meant:
                errors.append(f"{message.text} ({message.location['url']})")

        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors, f"The browser's console is not clean: {errors}"
