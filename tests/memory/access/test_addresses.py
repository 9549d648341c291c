"""The guard's decisions. Nothing here opens a connection or looks a name up."""

import pytest

from memory.access.addresses import PrivateTarget, checked_url, is_public, permitted
from memory.errors import Refused


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "192.0.0.192", "::1", "::", "fe80::1", "fd00::1", "ff0e::1", "::ffff:10.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1"),
    ],
)
def test_private_addresses_are_not_public_in_any_spelling(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


def test_one_private_address_among_a_names_refuses_it_unless_the_operator_allows(settings):
    mixed = ["93.184.216.34", "10.0.0.1"]
    with pytest.raises(PrivateTarget):
        permitted(mixed)
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    assert permitted(mixed) == mixed


@pytest.mark.parametrize(
    "host", ["localhost", "app.LOCALHOST.", "127.1", "2130706433", "0x7f.0.0.1", "[::1]:8000"]
)
def test_an_address_that_is_plainly_loopback_is_refused_when_it_is_added(host):
    with pytest.raises(PrivateTarget):
        checked_url(f"http://{host}/hook")


@pytest.mark.parametrize(
    "url", ["ftp://example.com", "example.com/hook", "https://me:pw@example.com", "http://[", "http://"]
)
def test_only_plain_web_addresses_are_taken(url):
    with pytest.raises(Refused, match="http or https"):
        checked_url(url)
