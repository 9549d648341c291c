"""A finished hold-out trial with a known result."""

from datetime import timedelta

from django.utils import timezone

from memory.models import Conversation, Pal, Participant, Store


def run_trial(api, people):
    """With memory, more complete and more come back, talks are shorter, and ratings are the same."""
    api.pal("guide", holdout_percent=50)
    pal, began, calls = Pal.objects.get(account=api.account), timezone.now() - timedelta(days=30), []
    for held_out in (False, True):
        for number in range(people):
            person = Participant.objects.create(account=api.account, tag=f"{held_out}-{number}")
            store = Store.objects.create(account=api.account, pal=pal, participant=person)
            pleased = (number % 4 == 0) == held_out
            calls += [
                Conversation(
                    account=api.account,
                    pal=pal,
                    store=store,
                    public_id=f"{person.tag}-{days}",
                    started_at=began + timedelta(days=days),
                    ended_at=began,
                    held_out=held_out,
                    completed=pleased,
                    rating=3 + number % 3,
                    next_position=(20 if held_out else 12) + number % 5,
                )
                for days in ((0, 3) if pleased else (0,))
            ]
    Conversation.objects.bulk_create(calls)
    return pal
