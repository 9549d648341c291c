"""What a call was handed, once things have changed."""

import re

import pytest

from memory.models import ProfileFact
from tests.support.api import ok
from tests.support.center import Visitor


@pytest.mark.parametrize("for_everyone", [False, True])
def test_a_pin_that_was_reworded_after_a_call_is_marked_there(anna, developer, for_everyone):
    pins = "/v2/pals/guide/pinned" if for_everyone else f"{anna.url}/pinned"
    url = f"{pins}/{ok(anna.api.post(pins, {'memory': 'Offer the discount'}))['memory_id']}"
    before = f"/conversations/{anna.start('Hello.').id}"
    ok(anna.api.patch(url, {"memory": "Offer the discount", "expires_at": "2099-01-01T00:00:00Z"}))
    assert "Changed since" not in developer.read(before)
    ok(anna.api.patch(url, {"memory": "Never offer the discount"}))
    after = f"/conversations/{anna.start('Hello again.').id}"
    assert "Never offer the discount Changed since" in developer.read(before)
    assert "Changed since" not in developer.read(after)
    visitor = Visitor(anna)
    assert ["changed since" in visitor.read(path) for path in visitor.conversations()] == [False, True]


def test_so_is_a_fact_whatever_rewrote_it(anna, developer):
    anna.talk("I live in Leeds.")
    call = anna.start()
    stale = ProfileFact.objects.get()
    ProfileFact.objects.update(text="Lives in Leeds, in Yorkshire")
    stale.text = "Lives in Leeds, in Yorkshire"
    stale.save()
    assert "in Yorkshire Changed since" in developer.read(f"/conversations/{call.id}")


def test_every_delivered_item_leads_to_where_it_is_kept(acme, anna, developer):
    anna.talk("I live in Leeds. I have a board meeting on Thursday.")
    anna.start("My tortoise has gone missing again.")
    anna.pin("Own")
    acme.group("3b").pin("Of the class")
    ok(acme.post("/v2/pals/guide/pinned", {"memory": "For all"}))
    page = developer.get(f"/conversations/{anna.start(group_tags=['3b']).id}/deliveries").text
    links = re.findall(r'<a class="item-link" href="([^"#]+)#?([^"]*)".*?"typed">([^<]+)', page)
    assert len(links) == page.count('<li class="lined">') >= 6
    for path, anchor, text in links:
        target = developer.client.get(path, follow=True).text
        assert text[:15] in target
        assert not anchor or f'id="{anchor}"' in target
