"""Off-limits topics. Adding one has two steps: name it, then see what will go."""

import re
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.actors import PERSON
from memory.actions.topics import TopicChoices, add_topic, preview_topic, remove_topic, topic_text
from memory.forgetting.contents import Item
from memory.models import ProfileFact, Store
from memory.shares import SCANS
from memory.text.cleaning import shorten
from portal.center.access import access_own_item, access_own_topic
from portal.center.forms import TopicForm, plain_refusals_on
from portal.center.gate import CenterRequest, center_view, done, show, way_back
from portal.center.items import page_of
from portal.common.forms import bind
from portal.common.plans import forgotten_in_words, preview_of

# The names are those that memory/screening/topics/lexicon.toml knows.
COMMON = {
    "Health": gettext_lazy("Health"),
    "Money": gettext_lazy("Money"),
    "Religion": gettext_lazy("Religion"),
    "Politics": gettext_lazy("Politics"),
    "Sex and relationships": gettext_lazy("Sex and relationships"),
    "Legal trouble": gettext_lazy("Legal trouble"),
}
_LEAD_IN = re.compile(
    r"^(?:Has|Is|Likes|Loves|Enjoys|Dislikes|Hates|Plays|Collects|Owns|Takes) (?:been |an? |the )?(?=\w)"
)


@center_view("GET", "POST")
@SCANS.limit
def add(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    """From a fact or event ("never bring this up"), that item goes too, however the topic is worded."""
    item = access_own_item(store, **which) if which else None
    page = page_of(item) if item else "controls"
    form = bind(TopicForm, request, initial={"topic": _suggestion(item) if item else ""})
    back = way_back(request, page)
    full = _("You have %d topics off limits, which is the most. Allow one again first.") % limits.TOPICS
    if form.is_valid():
        with plain_refusals_on(form, limit_exceeded=full):
            topic = topic_text(form.cleaned_data["topic"])
            if "confirmed" in request.POST:
                went = forgotten_in_words(add_topic(store, topic, TopicChoices(item=item), actor=PERSON)[1])
                return done(request, f"{_('That is off limits now.')} {went}", page)
            plan = preview_topic(store, topic, TopicChoices(item=item))
            return show(
                request,
                "dialogs/topic_confirm",
                title=_("Put this off limits?"),
                back=back,
                topic=topic,
                preview=preview_of(plan, store, for_person=True),
            )
    title = _("Never bring this up") if item else _("Put a topic off limits")
    return show(request, "dialogs/topic", title=title, back=back, form=form, item=item)


@center_view("GET", "POST")
def allow(request: CenterRequest, store: Store, topic_id: UUID) -> HttpResponse:
    topic = access_own_topic(store, topic_id)
    if request.method == "POST":
        remove_topic(topic, actor=PERSON)
        return done(request, _("That topic is allowed again."), "controls")
    back = way_back(request, "controls")
    return show(request, "dialogs/topic_allow", title=_("Allow this topic again?"), back=back, topic=topic)


def _suggestion(item: Item) -> str:
    """A name for the topic, for the person to edit: "Has a rabbit" gives "rabbit"."""
    subject = item.subject if isinstance(item, ProfileFact) else ""
    return shorten(subject or _LEAD_IN.sub("", item.text).rstrip("."), limits.NAME_CHARACTERS - 1)
