"""The dialogs of a theme, for the center and the console."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memory.actions.theme_mentions import mentions_in, plan_mention
from memory.db.transactions import snapshot
from memory.models import TimelineEvent
from memory.over_time.themes import LEAST_CONVERSATIONS
from portal.common.http import render_dialog
from portal.common.plans import preview_of


def conversation_asked(request: HttpRequest, theme: TimelineEvent) -> UUID | None:
    """The one that `?in=` names, if the theme still rests on words of it."""
    try:
        conversation_id = UUID(request.GET.get("in", ""))
    except ValueError:
        return None
    return conversation_id if mentions_in(theme, conversation_id) else None


def mention_dialog(
    request: HttpRequest, theme: TimelineEvent, conversation_id: UUID, *, back: str, for_person: bool = False
) -> HttpResponse:
    with snapshot():
        preview = preview_of(plan_mention(theme, conversation_id), theme.store, for_person=for_person)
    others = theme.sources.exclude(turn__conversation=conversation_id)
    return render_dialog(
        request,
        "components/over_time/forget_mention.html",
        title=_("Forget these words?"),
        back=back,
        preview=preview,
        theme=theme,
        ends_theme=(theme.value or 0) <= LEAST_CONVERSATIONS,
        # Its name may have come from the words that go, and only other words can give it a new one.
        rest_expired=not others.filter(turn__expired=False).exists(),
    )


def dismissal_dialog(request: HttpRequest, theme: TimelineEvent, *, back: str) -> HttpResponse:
    template, pal = "components/over_time/dismiss.html", theme.store.pal.name
    return render_dialog(request, template, title=_("Dismiss this theme?"), back=back, theme=theme, pal=pal)
