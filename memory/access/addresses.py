"""Which addresses Throughline may connect to, for a webhook or for a document."""

import ipaddress
import socket
from collections.abc import Sequence

from django.conf import settings
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from memory.errors import Refused

# The settings that allow private addresses. Fetching shows the caller what is there, so it has its own.
WEBHOOKS = "WEBHOOKS_ALLOW_PRIVATE"
DOCUMENTS = "DOCUMENTS_ALLOW_PRIVATE"

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
# Older Pythons call parts of this block global.
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")


class PrivateTarget(Refused):
    def __init__(self, setting: str, field: str) -> None:
        super().__init__(
            "This is a private or loopback address. The operator can allow those by setting "
            f"THROUGHLINE_{setting}=1.",
            code="private_target",
            field=field,
        )


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address.is_global and address in _GLOBAL_IPV6 and not address.teredo
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def permitted(addresses: Sequence[str], setting: str = WEBHOOKS, field: str = "url") -> Sequence[str]:
    """All of a name's addresses must be public, so that it cannot slip a private one in among them."""
    if not getattr(settings, setting) and not all(map(is_public, addresses)):
        raise PrivateTarget(setting, field)
    return addresses


def resolve(host: str, *, literal_only: bool = False) -> list[str]:
    flags = socket.AI_NUMERICHOST if literal_only else 0
    found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM, flags=flags)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def checked_url(text: str, setting: str = WEBHOOKS, field: str = "url") -> Url:
    """What can be told without a look-up. A name's addresses are checked each time that it is sent to."""
    try:
        url = parse_url(text)
    except LocationParseError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host or url.auth:
        raise Refused("Use an http or https address, with no user name or password in it.", field=field)
    if url.host.rstrip(".").rpartition(".")[2] == "localhost":
        permitted(["127.0.0.1"], setting, field)
    try:
        literal = resolve(url.host, literal_only=True)
    except (OSError, UnicodeError):
        return url
    permitted(literal, setting, field)
    return url
