"""A store with a long history, made quickly: forty conversations are learned, and their rows are copied.

    bench.set_up(folder := scratch_folder("name"))
    memory = large_store(bench.client(fresh=False), 2000)
    with service_in(folder) as service:  # It opens the same database.
        ...

It also works in a test that has a database. Import it after Django is set up.
"""

from datetime import timedelta
from pathlib import Path

from django.db import connection
from django.utils.timezone import now

from memory.models import Store
from tests.benchmarks.copies import copy_history
from tests.support.api import ok, work

HOURS_APART = 6
# Said in the latest conversation and in no other, so that forgetting it takes one fact.
SAID_ONCE = "My cousin Wilhelmina plays the accordion."
PAL_LINES = [
    "Hello again, it's good to hear from you. What has been on your mind since we last spoke?",
    "Thanks for telling me about {}. I'd like to hear more, if you have the time. How has it been going?",
    "I can picture that. These things rarely go quite the way that we plan them. What happened then?",
    "That makes sense, and it sounds as though you have thought about it. Is there anything more on {}?",
    "That sounds like a good place to leave {} for today. Tell me how it goes when we next talk.",
]


def large_store(api, conversations=2000, *, tag="long history", pal="guide"):
    """A `Memory` of about that many ten-turn conversations, with all that learning them would have made.

    Facts recur with each round of the forty. Each copied turn ends in a sentence of its own, which is not in
    the index, so that nothing that caches by a turn's text looks faster than it is.
    """
    scripts = _lines("everyday_talk.txt")[:conversations]
    sample, memory = api.person(f"{tag} sample", pal), api.person(tag, pal)
    days = len(scripts) * HOURS_APART // 24 + 1
    first = now() - timedelta(days=days + 1)
    for number, script in enumerate(scripts):
        subject, *said = script.split(" | ")
        _talk(sample, subject, said, number, first + timedelta(hours=number * HOURS_APART))
    said = [SAID_ONCE, "It was quite a surprise.", "Anyway, that's all the news.", "Thanks for listening."]
    _talk(memory, "that", said, len(scripts), now() - timedelta(hours=1))
    work()
    latest = Store.objects.get(id=memory.id).last_conversation_at
    ending = "' That was ' || (n %% 1000) || ' of ' || id %% 1000 || '.'"
    copy_history(sample.id, memory.id, round(conversations / len(scripts)), days, turn_ending=ending)
    Store.objects.filter(id=memory.id).update(last_conversation_at=latest)
    ok(api.delete("/v2/participants", participant_tag=sample.tag))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    work()
    return memory


def _talk(memory, subject, said, number, at):
    small_talk = _lines("small_talk.txt")
    turns = zip([small_talk[number % 6], *said], PAL_LINES, strict=True)
    lines = [line for person, pal in turns for line in (person, f"P: {pal.format(subject)}")]
    memory.start(*lines, at=at.isoformat(), ended=True)


def _lines(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]
