"""A form that is sent twice acts once, and both sendings get the same answer."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import reverse

from memory.models import AuditEntry, Store
from portal.center import notes
from portal.models import Playground, Press
from tests.support.center import Visitor, link_to
from tests.support.files import LOG
from tests.support.members import add_member, client_for
from tests.support.traces import in_database

HTMX = {"HX-Request": "true"}


@pytest.fixture
def console(acme):
    return client_for(add_member(acme.account), enforce_csrf_checks=True)


def form_on(client, page, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(page).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def press_twice(client, url, form, **options):
    """As a browser does, which drops the first answer and its cookies."""
    cookies = deepcopy(client.cookies)
    first = client.post(url, form, **options)
    client.cookies = cookies
    return first, client.post(url, form, **options)


def test_a_note_is_saved_once_and_said_to_be(anna):
    visitor = Visitor(anna)
    url = f"{visitor.home}/notes"
    _, second = press_twice(visitor.client, url, form_on(visitor.client, url, text="Call me Annie"))
    assert visitor.client.get(second.url).text.count("Your note is saved") == 1
    assert Store.objects.get(id=anna.id).pins.count() == 1


def test_a_second_press_waits_for_the_first_to_finish(transactional_db, anna, monkeypatch):
    visitor = Visitor(anna)
    url = f"{visitor.home}/notes"
    form, pin_memory = form_on(visitor.client, url, text="Call me Annie"), notes.pin_memory
    calls, second_is_waiting = [], threading.Event()

    def slowly(*arguments, **options):
        calls.append(second_is_waiting.wait(10))
        return pin_memory(*arguments, **options)

    def press(_):
        client = Client()
        client.cookies = deepcopy(visitor.client.cookies)
        try:
            return client.post(url, form).status_code
        finally:
            connection.close()

    monkeypatch.setattr(notes, "pin_memory", slowly)
    monkeypatch.setattr("portal.second_press.sleep", lambda seconds: second_is_waiting.set())
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(press, range(2))) == [302, 302]
    assert calls == [True]


def test_what_the_first_press_removed_or_retried_is_no_error_for_the_second(acme, anna, console):
    anna.talk("I collect teapots.", "I play the oboe.")
    acme.account.runs.update(state="failed", error_code="model_key_refused")
    store = f"/console/stores/{anna.id}"
    urls = [
        f"/console/runs/{acme.account.runs.get().id}/retry",
        reverse("console:fact_forget", args=[anna.id, anna.fact("teapots")["fact_id"]]),
        f"{store}/pause",
    ]
    for url in urls:
        form = form_on(console, "/console")
        first = console.post(url, form)
        entries, second = AuditEntry.objects.count(), console.post(url, form)
        assert (second.status_code, second.url) == (302, first.url)
        assert AuditEntry.objects.count() == entries


def test_a_new_key_is_made_once_and_shown_to_that_browser_alone(acme, console):
    url = "/console/settings/keys/new"
    form = form_on(console, url, name="Staging", level="read")
    first, second = press_twice(console, url, form)
    secret = re.search(r"tl_[\w-]{20,}", first.text)[0]
    assert secret in second.text
    assert acme.account.keys.filter(name="Staging").count() == 1
    assert in_database(secret) == []
    console.post("/sign-out", form_on(console, "/console"))
    assert secret not in console.post(url, form).text


def test_a_one_time_link_signs_in_though_its_button_is_pressed_twice(anna):
    client, link = Client(enforce_csrf_checks=True), link_to(anna)
    form = form_on(client, link)
    _, second = press_twice(client, link, form)
    assert client.get(second.url).status_code == 200
    assert Client().post(link, form).status_code == 410


def test_a_step_that_is_answered_in_place_is_taken_once_for_each_page_drawn(anna, console):
    page = "/console/playground/guide"
    for step in ("start", "end"):
        console.post(f"{page}/{step}", form_on(console, page))
    for days_ahead in (3, 6):
        press_twice(console, f"{page}/jump", form_on(console, page, days="3"), headers=HTMX)
        assert Playground.objects.get().days_ahead == days_ahead


def test_the_same_press_counts_again_after_another_change(anna, console):
    form = form_on(console, "/console")
    for step in ("pause", "resume", "pause"):
        console.post(f"/console/stores/{anna.id}/{step}", form)
    assert Store.objects.get(id=anna.id).paused


def test_searches_and_downloads_are_answered_afresh(anna):
    anna.talk("I collect teapots.")
    visitor = Visitor(anna)
    form = form_on(visitor.client, visitor.home, words="collect")
    urls = [f"{visitor.home}/search", f"{visitor.home}/controls/download.html"]
    assert all("teapots" in visitor.client.post(url, form).text for url in urls)
    anna.forget("teapots")
    assert not any("teapots" in visitor.client.post(url, form).text for url in urls)
    assert not Press.objects.exists()


def test_previewing_an_import_again_keeps_the_page_and_reads_the_file_anew(anna, console):
    url = "/console/settings/imports/new"
    form = form_on(console, url, pal="guide", preview="")
    for word in ("teapots", "kettles"):
        file = SimpleUploadedFile("calls.csv", LOG.replace("teapots", word).encode())
        assert word in console.post(url, form | {"file": file}, headers=HTMX).text
    assert not Press.objects.exists()


@pytest.mark.parametrize("headers", [{}, HTMX])
def test_a_second_press_that_has_waited_too_long_says_so(anna, console, monkeypatch, headers):
    monkeypatch.setattr("portal.second_press.PATIENCE_SECONDS", 0)
    answer = console.post(f"/console/stores/{anna.id}/pause", form_on(console, "/console"), headers=headers)
    assert answer.status_code == 429
    assert "still being worked on" in answer.text
