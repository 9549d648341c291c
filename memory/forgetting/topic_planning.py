"""Planning to forget a subject that is named in words: an off-limits topic, or a spoken request.

A topic takes what is on it by meaning, since someone has seen the preview. Nobody has seen what a spoken
request takes, so it goes by the subject's own words.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F

from memory.context.names import NAME_ATTRIBUTES, gives_name
from memory.forgetting.contents import Item, StoreContents, lines_of
from memory.forgetting.key_words import key_words_of, take_key_word_mentions
from memory.forgetting.lookalikes import leave_lookalikes
from memory.forgetting.mentions import detail_pattern, find_echoes, mentions
from memory.forgetting.plan import Plan, TurnFilter, any_turn
from memory.forgetting.term_signatures import Signature, signature_of_subject
from memory.forgetting.topic_names import names_of, tied_names
from memory.forgetting.topic_shortlist import Shortlist, by_meaning, by_words
from memory.language.clauses import statements
from memory.language.note_words import is_verb
from memory.language.quantities import find_quantities
from memory.language.quotations import unframed
from memory.language.references import refers_back
from memory.language.terms import content_terms, stem, terms, words
from memory.models import ProfileFact, Store, Turn
from memory.over_time.catalogue import measure_named
from memory.over_time.themes import THEME
from memory.screening.dialogue import USER
from memory.screening.topics import find_topics, match_texts
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch, known_as
from memory.screening.topics.matching import TopicMatcher
from memory.text import markers
from memory.text.spans import Span

ItemFilter = Callable[[Item], bool]

_STATEMENTS = 3


def plan_topic(
    store: Store,
    topic: str,
    *,
    names: Sequence[str] | None = None,
    keep: Collection[UUID] = (),
    thorough: bool = True,
    plan: Plan | None = None,
) -> Plan:
    """What the store holds on the topic and on `names`, which are by default those that it ties to the topic.

    Unless it is `thorough`, it reads by meaning only the latest of the turns that have no vector yet. It adds
    to `plan` if one is given.
    """
    plan = plan or Plan(StoreContents(store))
    shortlist = by_meaning(plan.contents, topic, thorough=thorough)
    plan.unread_turns = shortlist.unread_turns
    going = _take_matching(plan, shortlist, any_turn, lambda item: True)
    plan.names = tied_names(plan, topic) if names is None else list(names)
    if plan.names:
        named = by_words(plan.contents, TopicMatcher(plan.names, names=plan.names))
        going += _take_matching(plan, named, any_turn, lambda item: True)
    _take_the_rest(plan, topic, going, any_turn, lambda item: True)
    plan.note_pins(lambda text: match_texts([topic, *plan.names], [text])[0])
    plan.keep(plan.contents.load_items(keep))
    return plan.complete()


def plan_spoken(
    store: Store,
    subject: str,
    *,
    said_at: datetime,
    request: Turn | None,
    contents: StoreContents | None = None,
) -> Plan:
    """What was said about the subject before the request. An empty subject means everything."""
    plan = Plan(contents or StoreContents(store))
    contents = plan.contents

    def earlier(turn: Turn) -> bool:
        if request and turn.conversation_id == request.conversation_id:
            return turn.order <= request.order
        return turn.said_at <= said_at

    def known_before(item: Item) -> bool:
        turns = [contents.turns[source.turn_id] for source in contents.sources_of(item)]
        spoken = [turn for turn in turns if turn.role == "user"] or turns
        return all(map(earlier, spoken)) if spoken else item.confirmed_at <= said_at

    plan.withholds_name = not subject
    if subject:
        plan.signatures = [signature_of_subject(subject)]
        shortlist = by_words(contents, _SpokenSubject(subject, plan.signatures[0]))
        going = _take_matching(plan, shortlist, earlier, known_before)
        _cut_new_readings(plan, subject, earlier)
        plan.signatures += map(signature_of_subject, names_of(plan, subject))
        _take_the_rest(plan, subject, going, earlier, known_before)
        leave_lookalikes(plan, subject, is_note=False)
        keys = (key for item in plan.items.values() for key in key_words_of(item))
        named = [key for key in keys if stem(key.word) in terms(subject)]
        take_key_word_mentions(plan, named, earlier, known_before)
    else:
        plan.items = {i.id: i for i in contents.load_items(contents.item_words.ids) if known_before(i)}
        plan.items |= {theme.id: theme for theme in store.events.filter(kind=THEME, said_at__lte=said_at)}
        for turn in filter(earlier, contents.load_turns(contents.turn_words.ids)):
            plan.cuts[turn.id].append(Span(0, len(turn.text)))
        for source in contents.sources_in(plan.cuts):
            plan.cuts[source.turn_id].append(source.span)
    if request and subject:
        _spare_what_follows(plan, request)
    plan.complete()
    plan.signatures += dict.fromkeys(map(plan.signature, plan.items.values()))
    if request:
        later = contents.load_conversation(request.conversation_id, after=request.order)
        plan.cut(later, find_echoes(plan.signatures, lines_of(later)), any_turn)
    return plan.complete()


class _SpokenSubject(TopicMatcher):
    """Matches by words alone. "My depression" is that and no more, though "my health" is the whole area."""

    def __init__(self, subject: str, signature: Signature) -> None:
        super().__init__([subject])
        is_area = any(known_as(part) in CATEGORIES for part in (subject, *words(subject)))
        self._needed = set(content_terms(subject)) if known_as(subject) and not is_area else set()
        self._signature = signature

    def matches(self, text: str, **_: Any) -> bool:
        said = self._needed.issubset(content_terms(text)) or mentions([self._signature], text)
        return said and super().matches(text, embed_from=KeywordMatch.SURE)


def _take_matching(plan: Plan, shortlist: Shortlist, allowed: TurnFilter, may_go: ItemFilter) -> list[Item]:
    """Take what the shortlist's matcher matches. Returns the items."""
    contents, matcher = plan.contents, shortlist.matcher
    texts = [unframed(contents.item_words.texts[id]) for id in shortlist.items]
    hits = (id for id, hit in zip(shortlist.items, match_texts(matcher, texts), strict=True) if hit)
    going = list(filter(may_go, contents.load_items([*hits, *_points_matching(contents, matcher)])))
    plan.take_all(going)

    def find(turns: Sequence[Turn]) -> dict[int, list[Span]]:
        return find_topics(matcher, lines_of(turns))

    # A turn's neighbours have to be read only if it is on the topic, and most on a shortlist are not.
    on_topic = [t.id for t in contents.load_turns(shortlist.turns) if markers.NOT_KEPT in t.text or find([t])]
    plan.cut_around(on_topic, find, allowed, before=0, reach=1)
    sentences = [each for each in contents.load_sentences(shortlist.sentences) if each.rests_on_id is None]
    sources = contents.sources_of_sentences(sentences)
    # One whose source is cut goes with it, and need not be read.
    sentences = [
        each
        for each in sentences
        if all(allowed(contents.turns[s.turn_id]) and not plan.touches(s) for s in sources[each.id])
    ]
    matched = match_texts(matcher, [sentence.text for sentence in sentences])
    plan.take_sentences(sentence for sentence, hit in zip(sentences, matched, strict=True) if hit)
    return going


def _points_matching(contents: StoreContents, matcher: TopicMatcher) -> Iterator[UUID]:
    """Judged once for all that read alike, and by their series' name too: "Pain: 4/10" may be the knee's."""
    for (name, *_), ids in contents.points_alike.items():
        first = contents.item_words.texts.get(ids[0], "")
        # A spoken request can be for one value, and finds that by its words.
        if any(match_texts(matcher, [name] if isinstance(matcher, _SpokenSubject) else [name, first])):
            yield from ids


def _cut_new_readings(plan: Plan, subject: str, allowed: TurnFilter) -> None:
    """Until it has been learned from, "I weighed 84" has nothing in common with "my weight"."""
    if not (known := measure_named(subject)) or known.vague:
        return
    cues = {stem(cue) for cue in known.cues.split()}
    unlearned = plan.store.turns.filter(role=USER, id__gt=F("conversation__learned_through"))
    for turn in filter(allowed, plan.contents.load_turns(unlearned.values_list("id", flat=True))):
        for span in statements(turn.text, is_verb):
            ways = (way for quantity in find_quantities(span.of(turn.text)) for way in quantity.ways())
            if not cues.isdisjoint(terms(span.of(turn.text))) and any(known.admits(*way) for way in ways):
                plan.cuts[turn.id].append(span)


def _take_the_rest(
    plan: Plan, subject: str, going: list[Item], allowed: TurnFilter, may_go: ItemFilter
) -> None:
    """Add the details that the subject asks for, mentions of the plan's signatures, and the PAL's echoes."""
    contents = plan.contents
    details = list(filter(may_go, _giving_detail(subject, contents)))
    plan.signatures += map(plan.signature, details)
    more = [*details, *filter(may_go, plan.mentioning_items())]
    plan.take_all(more)
    going = [*going, *more]
    plan.withholds_name |= _is_own_name(subject, plan.store) or any(
        isinstance(item, ProfileFact) and gives_name(item) for item in going
    )
    plan.cut_mentions(plan.signatures, allowed)
    plan.cut_mentions(list(map(plan.signature, going)), lambda turn: turn.role != USER and allowed(turn))
    plan.take_sentences_said(plan.mentioning_sentences(plan.signatures), allowed)
    said = dict.fromkeys(unframed(item.text) for item in going)
    plan.statements += [subject, *list(said)[:_STATEMENTS]]


def _giving_detail(subject: str, contents: StoreContents) -> list[Item]:
    """A quotation is not worded as a note is, so its attribute has to say which detail it gives."""
    own = contents.facts.filter(subject="").exclude(attribute="")
    if _asks_for_name(subject):
        found = [fact.id for fact in own.filter(attribute__in=NAME_ATTRIBUTES)]
    else:
        attribute = subject.strip().casefold().removeprefix("my ")
        found = [fact.id for fact in own.filter(attribute=attribute) if subject.lower().startswith("my ")]
    if pattern := detail_pattern(subject):
        found += [id for id, text in contents.item_words.texts.items() if pattern.search(text)]
    return contents.load_items(found)


def _asks_for_name(subject: str) -> bool:
    pattern = detail_pattern(subject)
    return bool(pattern and pattern.search("Name is")) or content_terms(subject) == content_terms("nickname")


def _is_own_name(subject: str, store: Store) -> bool:
    """Whether the subject is "my name", or the name on the participant record itself."""
    said, name = (
        set(content_terms(subject)),
        content_terms(store.participant.name if store.participant else ""),
    )
    return _asks_for_name(subject) or (not said.isdisjoint(name) and said <= {*name, "name", "call"})


def _spare_what_follows(plan: Plan, request: Turn) -> None:
    """In "Forget what I said about Friday, Saturday is better", the last words are new and are kept."""
    turn = next(iter(plan.contents.load_turns([request.id])), None)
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
