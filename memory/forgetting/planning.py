"""One planner for each kind of forgetting. They only read, so they also serve as the previews.

Topics and spoken requests are in `topic_planning`.
"""

from collections.abc import Sequence

from memory.context.names import gives_name
from memory.forgetting.contents import Cuts, Item, StoreContents, is_tracked, owner_of
from memory.forgetting.key_words import key_words_of, take_key_word_mentions
from memory.forgetting.lookalikes import incidental_names, leave_lookalikes
from memory.forgetting.mentions import mentions, similar
from memory.forgetting.plan import Plan
from memory.forgetting.point_echoes import find_point_echoes, with_its_value
from memory.language.numbers import numbers
from memory.language.quotations import is_quotation, lead_of, own_words, unframed
from memory.language.terms import content_terms
from memory.models import Conversation, Origin, Store, TimelineEvent
from memory.screening.dialogue import USER


def home_of(item: Item) -> Store:
    """The store that holds the item's source words: for a group's item, its contributor's."""
    return item.contributor or item.store


def plan_item(item: Item, contents: StoreContents | None = None) -> Plan:
    """A fact or event, its earlier versions, its other mentions, and what rests on those."""
    plan = Plan(contents or StoreContents(home_of(item)))
    contents = plan.contents
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        return _plan_summary(plan, item)
    if isinstance(item, TimelineEvent) and item.kind == TimelineEvent.Kind.THEME:
        return _plan_theme(plan, item)
    item = next(iter(contents.load_items([item.id])), item)
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.POINT_KINDS:
        return _plan_point(plan, item)
    # Forgetting an old value leaves the newer ones, though they share words with it.
    newer = contents.versions_after(item)
    keep = " ".join(unframed(version.text) for version in newer)
    versions = [item, *contents.versions_before(item)]
    for version in versions:
        plan.signatures.append(plan.signature(version, f"{keep} {incidental_names(plan, version)}".strip()))
        plan.take(version, plan.signatures[-1])
    plan.statements = [unframed(item.text), *contents.quotes_of(item)[:1]]
    others = [*_restating(item, _sharing_rare_words(item, contents)), *plan.mentioning_items()]
    plan.take_all([other for other in others if other.id not in plan.items and other not in newer])
    if not newer:
        take_key_word_mentions(plan, key_words_of(item))
    plan.cut_mentions(plan.signatures)
    plan.spare(source for version in newer for source in contents.sources_of(version))
    plan.take_sentences(plan.mentioning_sentences(plan.signatures))
    leave_lookalikes(plan, own_words(item.text), is_note=not is_quotation(item.text), meant=versions)
    plan.note_pins(lambda text: mentions([*plan.signatures, *plan.guards], text))
    plan.withholds_name = any(map(gives_name, plan.complete().facts))
    return plan


def plan_correction(item: Item, new_text: str) -> Plan:
    """Plan to remove repeats of a wrong statement. Words that other items cite stay, as they may be right."""
    plan = Plan(StoreContents(home_of(item)))
    plan.signatures = [plan.signature(item, keep=new_text)]
    repeats = [other for other in plan.mentioning_items() if other.id != item.id and not is_tracked(other)]
    plan.take_all(_restating(item, repeats))
    plan.cut_sources(item, plan.signatures[0])
    own = {turn_id: list(cut) for turn_id, cut in plan.cuts.items()}
    plan.cut_mentions(plan.signatures)
    cited = [source for source in plan.contents.sources_in(plan.cuts) if source.sentence_id is None]
    staying = {other.id for other in plan.contents.load_items(map(owner_of, cited))} - {item.id, *plan.items}
    plan.spare(source for source in cited if owner_of(source) in staying)
    for turn_id, cut in own.items():
        plan.cuts[turn_id] += cut
    going = dict(plan.items)
    plan.take_sentences(plan.mentioning_sentences(plan.signatures))
    plan.complete()
    plan.items, plan.lost_sources = going, []
    return plan


def plan_point_correction(item: TimelineEvent, new_text: str) -> Plan:
    """As `plan_correction`, for a reading or an attempt. The same words on another day may be right."""
    plan = _plan_point(Plan(StoreContents(item.store)), item, keep=new_text)
    plan.items = {id: other for id, other in plan.items.items() if not is_tracked(other)}
    plan.lost_sources = []
    return plan


def plan_retraction(store: Store, cuts: Cuts) -> Plan:
    """As `plan_cuts`. An expired turn has no words to cut, so all that was learned from it goes."""
    plan = plan_cuts(store, cuts)
    contents = plan.contents
    expired = [turn.id for turn in contents.load_turns(cuts) if turn.expired]
    for item in contents.load_items(map(owner_of, contents.sources_in(expired))):
        spoken = {s.turn_id for s in contents.sources_of(item) if contents.turns[s.turn_id].role == USER}
        if spoken and spoken.issubset(expired):
            plan.take(item)
    for source in contents.sources_in(expired):
        plan.cuts[source.turn_id].append(source.span)
    return plan.complete()


def plan_cuts(store: Store, cuts: Cuts, items: Sequence[Item] = ()) -> Plan:
    """Plan to delete these words and items, and whatever was learned only from them."""
    plan = Plan(StoreContents(store))
    plan.cuts.update({turn.id: list(cuts[turn.id]) for turn in plan.contents.load_turns(cuts)})
    plan.take_all(items)
    return plan.complete()


def plan_conversation(conversation: Conversation, store: Store) -> Plan:
    """Plan to delete what was learned from this conversation alone, and the PAL's later echoes of it.

    The conversation's own turns are not in the plan, since the caller deletes them whole.
    """
    plan = Plan(StoreContents(store))
    plan.conversation, contents = conversation, plan.contents
    inside = {turn.id for turn in contents.load_conversation(conversation.id)}
    for item in contents.load_items(map(owner_of, contents.sources_in(sorted(inside)))):
        sources = contents.sources_of(item)
        speaker = item.by if isinstance(item, TimelineEvent) else "user"
        outside = [contents.turns[s.turn_id] for s in sources if s.turn_id not in inside]
        lost = [source for source in sources if source.turn_id in inside]
        stranded = is_tracked(item) and plan.needs_sources(item, lost)
        if item.origin == Origin.LEARNED and (stranded or not any(turn.role == speaker for turn in outside)):
            plan.items[item.id] = item
            plan.signatures.append(plan.signature(item))
        else:
            plan.lost_sources += lost
    # A later quotation may open by repeating one of these, as in: About “Biopsy”: “It went fine.”
    for item in contents.load_items(contents.item_words.stating(plan.signatures)):
        if item.origin == Origin.LEARNED and mentions(plan.signatures, lead_of(item.text)):
            plan.items[item.id] = item
    plan.cut_mentions(
        plan.signatures,
        lambda turn: (
            turn.role == "assistant" and turn.id not in inside and turn.said_at >= conversation.started_at
        ),
    )
    plan.take_sentences(store.sentences.filter(event__conversation=conversation))
    return plan.complete()


def _plan_point(plan: Plan, event: TimelineEvent, keep: str = "") -> Plan:
    """One reading or attempt. The others of its series read much the same, and stay."""
    contents = plan.contents
    plan.signatures = [with_its_value(plan.signature(event, keep), event, contents.quotes_of(event))]
    plan.take(event, plan.signatures[0])
    own = {turn_id: list(cut) for turn_id, cut in plan.cuts.items()}
    calls = {contents.turns[source.turn_id].conversation_id for source in contents.sources_of(event)}
    plan.cut_mentions(plan.signatures, lambda turn: turn.conversation_id in calls)
    for turn_id, echoes in find_point_echoes(contents, event).items():
        plan.cuts[turn_id] += echoes
    summarised = plan.store.sentences.filter(event__conversation__in=calls)
    plan.take_sentences(each for each in summarised if mentions(plan.signatures, each.text))
    cited = [source for source in contents.sources_in(plan.cuts) if source.sentence_id is None]
    others = {item.id for item in contents.load_items(map(owner_of, cited)) if is_tracked(item)} - {event.id}
    plan.spare(source for source in cited if owner_of(source) in others)
    # The PAL's question stays if another point answers it too.
    shared = {source.turn_id for source in cited if owner_of(source) in others}
    for turn_id, cut in own.items():
        if turn_id not in shared or contents.turns[turn_id].role == USER:
            plan.cuts[turn_id] += cut
    # "Ran the 5k in 28:30" goes with that time, though most of its words are left.
    figures, stated = numbers(" ".join(words for _, words in plan.passages)), set(content_terms(event.text))
    for item in contents.load_items(owner_of(source) for source in cited if plan.touches(source)):
        # Expired words cannot be read, to see whether enough of them would be left.
        expired = all(
            plan.touches(s) and contents.turns[s.turn_id].expired for s in contents.sources_of(item)
        )
        repeats = figures & numbers(item.text) or (expired and stated.intersection(content_terms(item.text)))
        if item.origin == Origin.LEARNED and not is_tracked(item) and repeats:
            plan.items[item.id] = item
    return plan.complete()


def _plan_theme(plan: Plan, theme: TimelineEvent) -> Plan:
    """The words that it cites, and what rests on them. Its name may be a word that much else has too."""
    plan.items[theme.id] = theme
    for source in plan.contents.sources_of(theme):
        plan.cuts[source.turn_id].append(source.span)
    plan.statements = [theme.text]
    plan.signatures = [plan.signature(item) for item in plan.complete().items.values() if item != theme]
    plan.cut_mentions([*plan.signatures, plan.signature(theme)], lambda turn: turn.role != USER)
    return plan.complete()


def _plan_summary(plan: Plan, event: TimelineEvent) -> Plan:
    parts = [event.id, *event.made_from.values_list("id", flat=True)]
    plan.take_sentences(plan.store.sentences.filter(event__in=parts))
    sources = list(plan.store.sources.filter(event__in=parts))
    turns = {turn.id for turn in plan.contents.load_turns(source.turn_id for source in sources)}
    for source in sources:
        if source.turn_id in turns:
            plan.cuts[source.turn_id].append(source.span)
    return plan.complete()


def _sharing_rare_words(item: Item, contents: StoreContents) -> list[Item]:
    """An item that says the same has at least one of the two words that are rarest in the store."""
    index = contents.item_words
    rarest = sorted(sorted(set(content_terms(unframed(item.text)))), key=index.count)
    shared = [term for term in rarest if index.count(term) > 1]
    return contents.load_items(index.with_any(shared[:2]))


def _restating(item: Item, others: Sequence[Item]) -> list[Item]:
    """The items that say the same in other words. Only those that share a word are embedded to see."""
    text = unframed(item.text)
    terms = set(content_terms(text))
    subject = getattr(item, "subject", "")
    near = [
        other
        for other in others
        if getattr(other, "subject", subject) == subject
        and not terms.isdisjoint(content_terms(unframed(other.text)))
    ]
    wordings = list({unframed(other.text) for other in near if other.text != item.text})
    same = {wording for wording, hit in zip(wordings, similar(text, wordings), strict=True) if hit}
    return [other for other in near if other.text == item.text or unframed(other.text) in same]
