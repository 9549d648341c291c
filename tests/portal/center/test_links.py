from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils.timezone import now

from memory.access.actors import SYSTEM
from memory.actions.keys import revoke_key
from memory.models import CenterLink
from portal.models import Branding, CenterVisit
from tests.support.api import ok
from tests.support.center import Visitor, fact_path, link_to, words_of
from tests.support.members import add_member, client_for, is_signed_in


def test_a_runtime_key_gets_a_link_and_other_keys_do_not(acme, rival, anna):
    url = f"{anna.url}/center-links"
    issued = acme.with_key("runtime").post(url)
    assert issued.status_code == 201
    assert set(issued.json()) == {"url", "expires_at"}
    assert acme.with_key("read").post(url).status_code == 403
    assert acme.with_key("runtime", ["other"]).post(url).status_code == 404
    assert rival.post(url).status_code == 404


def test_a_group_has_no_link(acme):
    assert acme.post(f"{acme.group('choir').url}/center-links").json()["code"] == "group_store"


def test_the_token_is_not_kept(anna):
    token = link_to(anna).rpartition("/")[2]
    assert token[32:] not in str(list(CenterLink.objects.values()))


def test_looking_at_a_link_does_not_spend_it_but_the_button_does(anna):
    link, scanner, person = link_to(anna), Client(), Client()
    assert "Open my memories" in words_of(scanner.get(link))
    assert scanner.get(f"/center/{anna.id}").status_code == 302
    assert person.post(link, follow=True).request["PATH_INFO"] == f"/center/{anna.id}"
    assert scanner.post(link).status_code == 410


def test_a_spent_link_carries_the_brand_and_says_what_to_do(acme, anna):
    Branding.objects.create(account=acme.account, name="Acme Tutors")
    link, person = link_to(anna), Client()
    person.post(link)
    stranger = words_of(Client().get(link))
    assert "Acme Tutors" in stranger
    assert "ask for a new link" in stranger
    assert "Back to my memories" in words_of(person.get(link))


def test_a_link_expires(anna):
    link = link_to(anna)
    CenterLink.objects.update(expires_at=now())
    assert Client().post(link).status_code == 410


@pytest.mark.parametrize("token", ["x", "0" * 80])
def test_a_made_up_link_gets_the_same_page(db, token):
    assert Client().get(f"/center/link/{token}").status_code == 410


def test_revoking_a_key_ends_its_links_and_visits(acme, anna):
    runtime = acme.with_key("runtime")
    visitor, link = Visitor(anna, runtime), link_to(anna, runtime)
    revoke_key(runtime.key, actor=SYSTEM)
    assert not visitor.is_signed_in
    assert Client().post(link).status_code == 410


def test_a_person_switches_between_their_pals_as_far_as_the_key_reached(acme, anna):
    acme.pal("coach", name="Rowan")
    coached = acme.person("anna", "coach")
    free, limited = Visitor(anna), Visitor(anna, acme.with_key("runtime", ["guide"]))
    assert "Rowan" in free.read()
    assert free.client.get(f"/center/{coached.id}").status_code == 200
    assert "Rowan" not in limited.read()
    assert limited.client.get(f"/center/{coached.id}").status_code == 404


def test_nothing_of_another_person_or_account_opens(acme, rival, visitor):
    for other in (acme.person("ben"), rival.person("anna")):
        other.talk("I collect teapots.")
        assert visitor.client.get(f"/center/{other.id}").status_code == 404
        assert visitor.post(fact_path(other, "teapots", "forget")).status_code == 404
        assert visitor.post(f"{Visitor(other).conversations()[0]}/delete").status_code == 404
        assert other.facts("teapots")


def test_the_center_and_the_console_do_not_open_each_other(acme, anna, visitor):
    assert not is_signed_in(visitor.client)
    owner = client_for(add_member(acme.account))
    assert owner.get(visitor.home).url == "/center/sign-in"


def test_signing_out_ends_the_visit_for_a_copy_of_the_cookie_too(visitor):
    copy = Client()
    copy.cookies["center"] = visitor.client.cookies["center"].value
    assert copy.get(visitor.home).status_code == 200
    assert "You are signed out" in words_of(visitor.client.post("/center/sign-out", follow=True))
    assert copy.get(visitor.home).status_code == 302


def test_a_new_link_signs_out_whoever_had_the_device(acme, visitor):
    visitor.client.post(link_to(acme.person("ben")))
    assert visitor.get().status_code == 404
    assert CenterVisit.objects.count() == 1


def test_use_prolongs_a_visit_and_idleness_ends_it(visitor):
    CenterVisit.objects.update(last_seen_at=now() - timedelta(minutes=14))
    assert visitor.client.get("/center/still-here").status_code == 204
    assert CenterVisit.objects.get().last_seen_at > now() - timedelta(minutes=1)
    CenterVisit.objects.update(last_seen_at=now() - timedelta(minutes=16))
    assert "You have been signed out" in words_of(visitor.get(follow=True))
    assert visitor.get("/controls/erase", headers={"HX-Request": "true"})["HX-Redirect"].startswith(
        "/center/away"
    )


def test_a_visit_ends_in_the_end_however_busy(visitor):
    CenterVisit.objects.update(started_at=now() - timedelta(hours=9))
    assert not visitor.is_signed_in


def test_an_erased_person_leaves_no_visit_link_or_session(acme, anna, visitor):
    link = link_to(anna)
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert not visitor.is_signed_in
    assert Client().post(link).status_code == 410
    assert not any(model.objects.exists() for model in (CenterVisit, CenterLink, Session))


def test_a_change_needs_the_forms_token(anna, visitor):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = visitor.client.cookies
    assert strict.post(f"{visitor.home}/controls/pause").status_code == 403
    assert visitor.get("/controls/pause").status_code == 405
    assert not ok(anna.api.get(anna.url))["paused"]
