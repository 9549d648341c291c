"""Finding a person in the console's store list, list of people and audit log, among 1,000 and 100,000.

    python -m tests.benchmarks.store_list

Each size has a database of its own. The two are timed in turn, so that a busy machine slows both alike.
It fails if any page takes more than twice as long at the larger size.
"""

import argparse
import logging
import os
import sys
import time
from collections import defaultdict
from statistics import median

import django

FEW = 1_000
REQUESTS = 7
MOST_GROWTH = 2
STORES, PEOPLE, AUDIT = "/console/stores", "/console/people", "/console/audit"
# They hold no trigram, so a search that finds few has to read everyone.
UNINDEXED = {"Two letters that nobody has": {"q": "qz"}, "Another alphabet, no match": {"q": "Волков"}}

# Five PALs, one of them opt-in. Of each hundred stores two are groups, and three are paused.
FILL = """
INSERT INTO memory_participant (id, account_id, tag, name, email, timezone)
SELECT md5('person' || n)::uuid, %(account)s, 'user-' || n,
    (ARRAY['Anna', 'Ben', 'Chidi', 'Dara', 'Émil', 'Farah', 'Goran'])[1 + mod(n, 7)] || ' '
        || initcap(translate(left(md5('name' || n), 7), '0123456789', 'ghiklmnors')),
    translate(left(md5('mail' || n), 9), '0123456789', 'ghiklmnors')
        || (ARRAY['@mail.example', '@post.example', '@school.example'])[1 + mod(n, 3)], ''
FROM generate_series(1, %(size)s) n WHERE mod(n, 50) > 0;

UPDATE memory_participant SET name = 'José García Márquez', email = 'gabo.marquez@mail.example'
WHERE tag = 'user-778';

INSERT INTO memory_store (id, account_id, pal_id, participant_id, group_tag, revision, paused,
    consent_given_by, timezone, needs_upkeep, created_at)
SELECT md5('store' || n)::uuid, %(account)s, (%(pals)s::bigint[])[1 + mod(n, 5)],
    CASE WHEN mod(n, 50) > 0 THEN md5('person' || n)::uuid END,
    CASE WHEN mod(n, 50) > 0 THEN '' ELSE 'class-' || n END,
    0, mod(n, 33) = 0, '', '', false, now() - n * interval '1 minute'
FROM generate_series(1, %(size)s) n;

INSERT INTO memory_conversation (id, account_id, pal_id, store_id, public_id, status, memory, sealed_because,
    timezone, started_at, received_at, last_activity_at, ended_at, timed_out, next_position, turn_count,
    learned_through, summary_fixed)
SELECT gen_random_uuid(), account_id, pal_id, id, 'call-' || id, 'not_saved', 'on', '', '',
    created_at, created_at, created_at, created_at, false, 0, 0, 0, false
FROM memory_store WHERE group_tag = '';

INSERT INTO memory_auditentry (account_id, store_id, target_id, action, actor_kind, actor_id, counts, at)
SELECT account_id, store_id, id, action, 'system', '', '{}', started_at
FROM memory_conversation, unnest(ARRAY['conversation.started', 'conversation.ended']) action;

ANALYZE;
"""


def cases():
    """The page of each case, the form that it posts, and how many rows it must find at the least."""
    from memory.models import Store

    store = Store.objects.select_related("participant").get(participant__tag="user-777")
    of_stores = {
        "The list": ({}, 25),
        "Filtered by PAL": ({"pal": "pal-3"}, 25),
        "Paused": ({"state": "paused"}, 25),
        "Not opted in": ({"state": "no_consent"}, 25),
        "Groups": ({"state": "group"}, 20),
        "Playground": ({"state": "playground"}, 0),
        "The start of a tag": ({"q": "user-7"}, 25),
        "What every tag begins with": ({"q": "user"}, 25),
        "The same, among paused stores": ({"q": "user", "state": "paused"}, 25),
        "A tag's number": ({"q": "7"}, 25),
        "A common first name": ({"q": "anna"}, 25),
        "The same, with one PAL": ({"q": "anna", "pal": "pal-3"}, 25),
        "A surname": ({"q": store.participant.name.split()[1]}, 1),
        "A store's id": ({"q": str(store.id)}, 1),
        "A conversation's id": ({"q": f"call-{store.id}"}, 1),
    }
    of_people = {
        "A middle name, without its accent": ({"q": "garcia"}, 1),
        "Two names, in another order": ({"q": "Márquez José"}, 1),
        "The middle of a word": ({"q": "arque"}, 1),
        "The middle of a common name": ({"q": "hidi"}, 25),
        "A common name, without its accent": ({"q": "emil"}, 25),
        "A whole e-mail address": ({"q": "gabo.marquez@mail.example"}, 1),
        "A third of all addresses": ({"q": "@post"}, 25),
        "A whole tag": ({"q": "user-778"}, 1),
        "No match": ({"q": "zebedee"}, 0),
        **{name: (form, 0) for name, form in UNINDEXED.items()},
    }
    audited = {"A name": "garcia marq", "An address": "gabo.marquez@mail.example", "A tag": "user-778"}
    return {
        **{f"Stores: {name}": (STORES, *case) for name, case in (of_stores | of_people).items()},
        "People: The list": (PEOPLE, {}, 25),
        **{f"People: {name}": (PEOPLE, *case) for name, case in of_people.items()},
        **{f"Audit: {name}": (AUDIT, {"store": words}, 2) for name, words in audited.items()},
    }


def use(database):
    from django.db import connection

    connection.close()
    connection.settings_dict["NAME"] = database


def fill(size):
    from django.db import connection

    from memory.access.actors import SYSTEM
    from memory.actions.pals import create_pal
    from tests.support.members import client_for, new_member

    member = new_member()
    modes = ["on", "opt_in", "on", "on", "on"]
    pals = [create_pal(member.account, f"pal-{n}", memory_mode=m, actor=SYSTEM) for n, m in enumerate(modes)]
    with connection.cursor() as cursor:
        for statement in FILL.split(";")[:-1]:
            cursor.execute(
                statement, {"account": member.account_id, "size": size, "pals": [p.id for p in pals]}
            )
    return client_for(member)


def milliseconds(client, page, form, least):
    began = time.perf_counter()
    response = client.post(page, {"q": "", **form})
    taken = (time.perf_counter() - began) * 1000
    assert response.status_code == 200
    assert response.text.count('<th scope="row"') >= least, form
    return taken


def measure(databases, rounds, fill=fill, cases=cases, milliseconds=milliseconds):
    clients, times = {}, defaultdict(list)
    for size, database in databases.items():
        use(database)
        clients[size] = fill(size)
    for _ in range(rounds):
        for size, database in databases.items():
            use(database)
            for name, case in cases().items():
                milliseconds(clients[size], *case)
                times[name, size] += [milliseconds(clients[size], *case) for _ in range(REQUESTS)]
    return {name: [median(times[name, size]) for size in databases] for name in cases()}


def main(**page):
    """`page` has another page's `fill`, `cases` and `milliseconds`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--many", type=int, default=100_000, help="the larger number of stores")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    logging.disable(logging.INFO)
    from django.conf import settings
    from django.db import connection

    settings.ALLOWED_HOSTS = ["testserver"]
    usual = connection.settings_dict["NAME"]
    small = connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        connection.creation.clone_test_db("large", verbosity=0, autoclobber=True)
        results = measure({FEW: small, options.many: f"{small}_large"}, options.rounds, **page)
    finally:
        use(small)
        connection.creation.destroy_test_db(verbosity=0, suffix="large")
        connection.creation.destroy_test_db(usual, verbosity=0)
    print(f"| Median, ms | {FEW:,} stores | {options.many:,} stores | Ratio |\n|---|---|---|---|")
    for name, (few, many) in results.items():
        print(f"| {name} | {few:.0f} | {many:.0f} | {many / few:.2f} |")
    if any(many > MOST_GROWTH * few for few, many in results.values()):
        sys.exit(f"A page took more than {MOST_GROWTH} times as long.")


if __name__ == "__main__":
    main()
