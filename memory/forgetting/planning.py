"""One planner for each kind of forgetting. They only read, so they also serve as the previews."""

from collections.abc import Callable, Sequence
from datetime import datetime

from memory.context.names import gives_name
from memory.forgetting.contents import Cuts, Item, StoreContents, lines_of
from memory.forgetting.mentions import find_echoes, gives_detail, mentions, names_of, similar
from memory.forgetting.plan import Plan, TurnFilter
from memory.forgetting.term_signatures import signature_of_subject
from memory.language.clauses import statements
from memory.language.note_words import is_verb
from memory.language.quotations import lead_of, unframed
from memory.language.references import refers_back
from memory.language.terms import content_terms
from memory.models import Conversation, Origin, ProfileFact, Sentence, Store, TimelineEvent, Turn
from memory.screening.dialogue import USER
from memory.screening.topics import find_topics, match_texts
from memory.text import markers
from memory.text.spans import Span


def home_of(item: Item) -> Store:
    """The store that holds the item's source words: for a group's item, its contributor's."""
    return item.contributor or item.store


def plan_item(item: Item) -> Plan:
    """A fact or event, its earlier versions, its other mentions, and what rests on those."""
    plan = Plan(StoreContents(home_of(item)))
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        return _plan_summary(plan, item)
    # Forgetting an old value leaves the newer ones, though they share words with it.
    newer = plan.contents.versions_after(item)
    keep = " ".join(unframed(version.text) for version in newer)
    for version in (item, *plan.contents.versions_before(item)):
        plan.signatures.append(plan.signature(version, keep))
        plan.take(version, plan.signatures[-1])
    others = [other for other in plan.contents.items if other.id not in plan.items and other not in newer]
    for other in [*_restating(item, others), *filter(plan.is_mentioned_by, others)]:
        plan.take(other)
    plan.cut_mentions(plan.signatures)
    plan.spare(newer)
    plan.take_sentences(lambda sentence: mentions(plan.signatures, sentence.text))
    plan.note_pins(lambda text: mentions(plan.signatures, text))
    plan.withholds_name = any(map(gives_name, plan.complete().facts))
    return plan


def plan_correction(item: Item, new_text: str) -> Plan:
    """Plan to remove repeats of a wrong statement. Words that other items cite stay, as they may be right."""
    plan = Plan(StoreContents(home_of(item)))
    plan.signatures = [plan.signature(item, keep=new_text)]
    others = [other for other in plan.contents.items if other.id != item.id]
    for copy in _restating(item, list(filter(plan.is_mentioned_by, others))):
        plan.take(copy)
    plan.cut_sources(item, plan.signatures[0])
    own = {turn_id: list(cut) for turn_id, cut in plan.cuts.items()}
    plan.cut_mentions(plan.signatures)
    plan.spare(other for other in others if other.id not in plan.items)
    for turn_id, cut in own.items():
        plan.cuts[turn_id] += cut
    going = dict(plan.items)
    plan.take_sentences(lambda sentence: mentions(plan.signatures, sentence.text))
    plan.complete()
    plan.items, plan.lost_sources = going, []
    return plan


def plan_topic(store: Store, topic: str) -> Plan:
    plan = Plan(StoreContents(store))
    _take_topic(plan, topic, lambda turn: True, lambda item: True)
    plan.note_pins(lambda text: match_texts([topic], [text])[0])
    return plan.complete()


def plan_spoken(store: Store, subject: str, *, said_at: datetime, request: Turn | None) -> Plan:
    """What was said about the subject before the request. An empty subject means everything."""
    plan = Plan(StoreContents(store))

    def earlier(turn: Turn) -> bool:
        if request and turn.conversation_id == request.conversation_id:
            return turn.order <= request.order
        return turn.said_at <= said_at

    def known_before(item: Item) -> bool:
        turns = [plan.contents.turns[source.turn_id] for source in plan.contents.sources_of(item)]
        spoken = [turn for turn in turns if turn.role == "user"] or turns
        return all(map(earlier, spoken)) if spoken else item.confirmed_at <= said_at

    plan.withholds_name = not subject
    if subject:
        plan.signatures = [signature_of_subject(subject)]
        _take_topic(plan, subject, earlier, known_before)
    else:
        plan.items = {item.id: item for item in plan.contents.items if known_before(item)}
        for turn in filter(earlier, plan.contents.turns.values()):
            plan.cuts[turn.id].append(Span(0, len(turn.text)))
        for source in plan.contents.sources:
            if earlier(plan.contents.turns[source.turn_id]):
                plan.cuts[source.turn_id].append(source.span)
    if request and subject:
        _spare_what_follows(plan, request)
    plan.complete()
    plan.signatures += [plan.signature(item) for item in plan.items.values()]
    if request:
        later = [turn for turn in plan.contents.conversations[request.conversation_id] if not earlier(turn)]
        plan.cut(later, find_echoes(plan.signatures, lines_of(later)), lambda turn: True)
    return plan.complete()


def plan_retraction(store: Store, cuts: Cuts) -> Plan:
    """As `plan_cuts`. An expired turn has no words to cut, so all that was learned from it goes."""
    plan = plan_cuts(store, cuts)
    turns = plan.contents.turns
    for item in plan.contents.items:
        spoken = [s.turn_id for s in plan.contents.sources_of(item) if turns[s.turn_id].role == USER]
        if spoken and all(turn_id in cuts and turns[turn_id].expired for turn_id in spoken):
            plan.take(item)
    for source in plan.contents.sources:
        if source.turn_id in cuts and turns[source.turn_id].expired:
            plan.cuts[source.turn_id].append(source.span)
    return plan.complete()


def plan_cuts(store: Store, cuts: Cuts, items: Sequence[Item] = ()) -> Plan:
    """Plan to delete these words and items, and whatever was learned only from them."""
    plan = Plan(StoreContents(store))
    plan.cuts.update({turn_id: list(cut) for turn_id, cut in cuts.items() if turn_id in plan.contents.turns})
    for item in items:
        plan.take(item)
    return plan.complete()


def plan_conversation(conversation: Conversation, store: Store) -> Plan:
    """Plan to delete what was learned from this conversation alone, and the PAL's later echoes of it.

    The conversation's own turns are not in the plan, since the caller deletes them whole.
    """
    plan = Plan(StoreContents(store))
    inside = {turn.id for turn in plan.contents.conversations.get(conversation.id, [])}
    for item in plan.contents.items:
        sources = plan.contents.sources_of(item)
        speaker = item.by if isinstance(item, TimelineEvent) else "user"
        outside = [plan.contents.turns[s.turn_id] for s in sources if s.turn_id not in inside]
        if not any(source.turn_id in inside for source in sources):
            continue
        if item.origin == Origin.LEARNED and not any(turn.role == speaker for turn in outside):
            plan.items[item.id] = item
            plan.signatures.append(plan.signature(item))
        else:
            plan.lost_sources += [source for source in sources if source.turn_id in inside]
    # A later quotation may open by repeating one of these, as in: About “Biopsy”: “It went fine.”
    for item in plan.contents.items:
        if item.origin == Origin.LEARNED and mentions(plan.signatures, lead_of(item.text)):
            plan.items[item.id] = item
    plan.cut_mentions(
        plan.signatures,
        lambda turn: (
            turn.role == "assistant" and turn.id not in inside and turn.said_at >= conversation.started_at
        ),
    )
    summaries = {e.id for e in plan.contents.events if e.conversation_id == conversation.id}
    plan.take_sentences(lambda sentence: sentence.event_id in summaries)
    return plan.complete()


def _plan_summary(plan: Plan, event: TimelineEvent) -> Plan:
    parts = {event.id, *(other.id for other in plan.contents.events if other.rolled_into_id == event.id)}
    plan.take_sentences(lambda sentence: sentence.event_id in parts)
    for source in plan.contents.sources:
        if source.event_id in parts:
            plan.cuts[source.turn_id].append(source.span)
    return plan.complete()


def _take_topic(plan: Plan, topic: str, allowed: TurnFilter, may_go: Callable[[Item], bool]) -> None:
    items = [item for item in plan.contents.items if may_go(item)]
    on_topic = match_texts([topic], [unframed(item.text) for item in items])
    going = [i for i, hit in zip(items, on_topic, strict=True) if hit or plan.is_mentioned_by(i)]
    details = [item for item in items if _gives_detail(topic, item)]
    plan.signatures += [plan.signature(item) for item in details]
    going += [item for item in details if item not in going]
    # "My ex" was perhaps named, and is then spoken of by name alone.
    named = set(content_terms(topic))
    for subject in {item.subject for item in going if isinstance(item, ProfileFact)}:
        if named and named < set(content_terms(subject)):
            name = " ".join(word for word in subject.split() if named.isdisjoint(content_terms(word)))
            plan.signatures.append(signature_of_subject(name))
    said = (turn.text for turn in plan.contents.turns.values() if turn.role == USER and allowed(turn))
    plan.signatures += map(signature_of_subject, sorted(names_of(topic, said)))
    going += [item for item in items if item not in going and plan.is_mentioned_by(item)]
    plan.withholds_name |= _is_own_name(topic, plan.store) or any(
        isinstance(item, ProfileFact) and gives_name(item) for item in going
    )
    for item in going:
        plan.take(item)
    for turns in plan.contents.conversations.values():
        if any(map(allowed, turns)):
            plan.cut(turns, find_topics([topic], lines_of(turns)), allowed)
    plan.cut_mentions(plan.signatures, allowed)
    echoes = [plan.signature(item) for item in going]
    plan.cut_mentions(echoes, lambda turn: turn.role == "assistant" and allowed(turn))
    sentences = _sentences_within(plan, allowed)
    hits = match_texts([topic], [sentence.text for sentence in sentences])
    for sentence, hit in zip(sentences, hits, strict=True):
        if hit or mentions(plan.signatures, sentence.text):
            plan.sentences[sentence.id] = sentence


def _gives_detail(subject: str, item: Item) -> bool:
    """A quotation is not worded as a note is, so its attribute has to say which detail it gives."""
    if isinstance(item, ProfileFact) and not item.subject and item.attribute:
        attribute = "name" if gives_name(item) else item.attribute
        if subject.strip().casefold() == f"my {attribute}" or (
            attribute == "name" and _asks_for_name(subject)
        ):
            return True
    return gives_detail(subject, item.text)


def _asks_for_name(subject: str) -> bool:
    return gives_detail(subject, "Name is") or content_terms(subject) == content_terms("nickname")


def _is_own_name(subject: str, store: Store) -> bool:
    """Whether the subject is "my name", or the name on the participant record itself."""
    said, name = (
        set(content_terms(subject)),
        content_terms(store.participant.name if store.participant else ""),
    )
    return _asks_for_name(subject) or (not said.isdisjoint(name) and said <= {*name, "name", "call"})


def _spare_what_follows(plan: Plan, request: Turn) -> None:
    """In "Forget what I said about Friday, Saturday is better", the last words are new and are kept."""
    turn = plan.contents.turns.get(request.id)
    if turn is None or markers.NOT_KEPT not in turn.text:
        return
    end = turn.text.rindex(markers.NOT_KEPT) + len(markers.NOT_KEPT)
    rest = turn.text[end:]
    cut = plan.cuts[turn.id]
    plan.cuts[turn.id] = [Span(span.start, min(span.end, end)) for span in cut if span.start < end]
    for clause in statements(rest, is_verb):
        span, words = Span(end + clause.start, end + clause.end), clause.of(rest)
        if any(map(span.overlaps, cut)) and (refers_back(words) or mentions(plan.signatures, words)):
            plan.cuts[turn.id].append(span)


def _sentences_within(plan: Plan, allowed: TurnFilter) -> list[Sentence]:
    beyond = {s.sentence_id for s in plan.contents.sources if not allowed(plan.contents.turns[s.turn_id])}
    return [s for s in plan.contents.sentences if s.id not in beyond and s.rests_on_id is None]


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
    same = similar(text, [unframed(other.text) for other in near]) if near else []
    return [other for other, hit in zip(near, same, strict=True) if hit or other.text == item.text]
