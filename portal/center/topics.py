"""Off-limits topics. Adding one has two steps: name it, then see what will go."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.actors import PERSON
from memory.actions.topics import (
    TopicChoices,
    add_topic,
    change_topic,
    preview_topic,
    remove_topic,
    topic_text,
)
from memory.errors import Refused
from memory.forgetting.contents import Item
from memory.models import Store
from memory.screening.topics.labels import NEUTRAL
from memory.screening.topics.lexicon import CATEGORIES, known_as
from memory.shares import SCANS
from portal.center.access import access_own_item, access_own_topic
from portal.center.forms import TopicForm, TopicLabelForm, plain_refusals_on
from portal.center.gate import CenterRequest, center_view, done, done_forgetting, show, way_back
from portal.center.items import page_of
from portal.center.topic_suggestions import suggested_topic
from portal.common.forms import bind
from portal.common.plans import forgotten_in_words, preview_of
from portal.common.related import list_has_changed, related_choices, ticked_refs
from portal.templatetags.ui import told_as

# The names are those that memory/screening/topics/lexicon.toml knows.
COMMON = {
    "Health": gettext_lazy("Health"),
    "Money": gettext_lazy("Money"),
    "Religion": gettext_lazy("Religion"),
    "Politics": gettext_lazy("Politics"),
    "Sex and relationships": gettext_lazy("Sex and relationships"),
    "Legal trouble": gettext_lazy("Legal trouble"),
}


@center_view("GET", "POST")
@SCANS.limit
def add(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    """From a fact or event ("never bring this up"), that item goes too, however the topic is worded."""
    item = access_own_item(store, **which) if which else None
    page = page_of(item) if item else "controls"
    form = bind(TopicForm, request, initial={"topic": suggested_topic(item) if item else ""})
    full = _("You have %d topics off limits, which is the most. Allow one again first.") % limits.TOPICS
    if form.is_valid():
        with plain_refusals_on(form, limit_exceeded=full):
            return _confirm(request, topic_text(form.cleaned_data["topic"]), item, page)
    title = _("Never bring this up") if item else _("Put a topic off limits")
    return show(request, "dialogs/topic", title=title, back=way_back(request, page), form=form, item=item)


def _confirm(request: CenterRequest, topic: str, item: Item | None, page: str) -> HttpResponse:
    """The second step. Nothing goes unless the page showed it for just the names that are ticked."""
    store, posted, problem = request.store, request.POST, ""
    before = store.topics.filter(topic__iexact=topic).first()
    label = told_as(before) if before else _discreet_label(topic)
    answered = "confirmed" in posted
    form = TopicLabelForm(posted if answered else None, pal=store.pal.name, initial={"label": label})
    names = posted.getlist("names") if "previewed" in posted else None
    if form.is_valid() and "refresh" not in posted:
        if set(names or ()) != set(posted.getlist("planned_names")):
            problem = _("Nothing was forgotten yet. This is what would go with the names that you ticked.")
        elif message := _add(store, topic, form.cleaned_data["label"] or label, names, item, posted):
            return done_forgetting(request, message, page)
        else:
            problem = list_has_changed()
    # Planned with nothing kept, so that it shows the most that could go.
    plan = preview_topic(store, topic, TopicChoices(names=names, keep=(), item=item))
    kept = posted.getlist("keep") if answered else map(str, before.kept_ids if before else ())
    return show(
        request,
        "dialogs/topic_confirm",
        title=_("Put this off limits?"),
        back=way_back(request, page),
        topic=topic,
        item=item,
        form=form,
        problem=problem,
        offered_names=posted.getlist("offered_names") or plan.names,
        names=plan.names,
        kept=set(kept),
        checks_again=bool(settings.MODEL),
        partly_read=bool(plan.unread_turns),
        preview=preview_of(plan, store, for_person=True),
        choices=related_choices(
            plan.related, for_person=True, pal=store.pal.name, ticked=posted.getlist("also")
        ),
    )


def _add(
    store: Store, topic: str, label: str, names: list[str] | None, item: Item | None, posted: QueryDict
) -> str:
    """Gives the message to show, or nothing if the page was out of date."""
    try:
        keep = [UUID(each) for each in posted.getlist("keep")]
    except ValueError:
        return ""
    if (also := ticked_refs(posted, store)) is None:
        return ""
    choices = TopicChoices(label=label, names=names, keep=keep, also=also, item=item)
    try:
        row, plan = add_topic(store, topic, choices, actor=PERSON)
    except Refused as refusal:
        if refusal.field not in ("also", "keep"):
            raise
        return ""
    if row.clearing:
        went = forgotten_in_words(plan) if any(plan.counts().values()) else ""
        return f"{_('That is off limits now.')} {went} {_('Older conversations are still being cleared.')}"
    return f"{_('That is off limits now.')} {forgotten_in_words(plan)}"


def _discreet_label(topic: str) -> str:
    """Only a category's name is sure to give nothing away."""
    category = known_as(topic)
    if category not in CATEGORIES:
        return NEUTRAL
    return topic if topic.casefold() == category else category


@center_view("GET", "POST")
def change(request: CenterRequest, store: Store, topic_id: UUID) -> HttpResponse:
    topic = access_own_topic(store, topic_id)
    form = bind(TopicLabelForm, request, pal=store.pal.name, initial={"label": told_as(topic)})
    unticked = set(request.POST.getlist("offered_names")) - set(request.POST.getlist("names"))
    names = [name for name in topic.names if name not in unticked]
    if form.is_valid():
        with plain_refusals_on(form):
            label = form.cleaned_data["label"] or _discreet_label(topic.topic)
            if (label, names) != (topic.label, topic.names):
                change_topic(topic, label=label, names=names, actor=PERSON)
            return done(request, _("Saved."), "controls")
    return show(
        request,
        "dialogs/topic_change",
        title=_("Change this topic"),
        back=way_back(request, "controls"),
        topic=topic,
        form=form,
        offered_names=topic.names,
        names=names,
    )


@center_view("GET", "POST")
def allow(request: CenterRequest, store: Store, topic_id: UUID) -> HttpResponse:
    topic = access_own_topic(store, topic_id)
    if request.method == "POST":
        remove_topic(topic, actor=PERSON)
        return done(request, _("That topic is allowed again."), "controls")
    back = way_back(request, "controls")
    return show(request, "dialogs/topic_allow", title=_("Allow this topic again?"), back=back, topic=topic)
