"""Keeping track of the forms that browsers have just sent. It is bookkeeping, so none of it is audited."""

from django.utils.timezone import now

from portal.models import Press


def claim_press(digest: str, browser_digest: str) -> tuple[Press, bool]:
    """The press, and whether this request is the first to make it."""
    Press.objects.filter(expires_at__lte=now()).delete()
    defaults = {"browser_digest": browser_digest, "expires_at": now() + Press.LIFETIME}
    return Press.objects.get_or_create(digest=digest, defaults=defaults)


def answer_press(press: Press, answer: bytes) -> None:
    # Only a browser's latest change counts: after Pause and Resume, the same Pause is meant anew.
    Press.objects.filter(browser_digest=press.browser_digest, answer__isnull=False).delete()
    Press.objects.filter(digest=press.digest).update(answer=answer)


def release_press(press: Press) -> None:
    Press.objects.filter(digest=press.digest).delete()
