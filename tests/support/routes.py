"""Every route of the portal, read from the URLconf, and a way to try one that leaves no trace."""

import re
from copy import deepcopy
from dataclasses import dataclass

from django.db import transaction
from django.urls import URLResolver, reverse

from portal import urls
from tests.support.queries import statements

WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')
BOOKKEEPING = {"django_session", "throughline_cache", "portal_centervisit"}


@dataclass(frozen=True)
class Route:
    name: str
    arguments: tuple[str, ...]

    @property
    def area(self):
        return self.name.rpartition(":")[0]

    def url(self, samples):
        unknown = set(self.arguments) - samples.keys()
        assert not unknown, f"{self.name} needs a sample value for {unknown}."
        return reverse(self.name, kwargs={name: samples[name] for name in self.arguments})


def routes(patterns=urls.urlpatterns, namespace="", outer=()):
    for each in patterns:
        arguments = (*outer, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            yield from routes(
                each.url_patterns, f"{each.namespace}:" if each.namespace else namespace, arguments
            )
        else:
            assert each.name, f"{each.pattern} needs a name."
            yield Route(namespace + each.name, arguments)


@dataclass(frozen=True)
class Answer:
    route: Route
    method: str
    status: int
    location: str
    text: str
    headers: dict
    tables_written: set

    def __repr__(self):
        return f"{self.method} {self.route.name}: {self.status} {self.location}"


def try_route(client, route, method, samples):
    """Whatever the request changes, in the database or in the client's cookies, is undone."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic(), statements() as queries:
        response = client.generic(method, route.url(samples))
        text = response.getvalue().decode(errors="replace")
        written = {found[1] for query in queries if (found := WRITE.match(query))} - BOOKKEEPING
        transaction.set_rollback(True)
    client.cookies = cookies
    location = response.get("Location", "").partition("?")[0]
    return Answer(route, method, response.status_code, location, text, dict(response.headers), written)


def walk(client, chosen, samples):
    """The answers to a GET and a POST on each route, less those that say the method is not allowed."""
    answers = [try_route(client, route, method, samples) for route in chosen for method in ("GET", "POST")]
    allowed = [answer for answer in answers if answer.status != 405]
    assert allowed
    assert {answer.route for answer in allowed} == set(chosen)
    return allowed
