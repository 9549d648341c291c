"""Bringing a store's themes in line with its latest conversations, less what the person has ruled out."""

import logging
from collections.abc import Sequence

from consolidation.themes.finding import shipped
from consolidation.themes.grouping import Group, Links
from consolidation.themes.recent_talk import RecentTalk, read_talk, with_vectors
from memory.actions.themes import FoundTheme, save_themes
from memory.db.transactions import reload, snapshot
from memory.forgetting.guards import guarded_terms, theme_name_digests, theme_turn_digest
from memory.language.quotations import unframed
from memory.language.terms import content_terms, words
from memory.models import ConsolidationRun, RejectedObservation, Store
from memory.over_time.gists import vector_of
from memory.over_time.themes import LEAST_CONVERSATIONS, NotToRaise
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.screening.topics import match_texts
from memory.screening.topics.matching import TopicMatcher

logger = logging.getLogger(__name__)

# Of a theme's centre and the words of something that is not to be asked about, or a dismissal's gist.
_SAME_MATTER = 0.3
# The mean chance that a stretch of a theme is on the subject of a stretch of a dismissed one.
_AS_DISMISSED = 0.3
_MOST_COMPARED = 20
_MOST_SCREENED = 12


def may_have_themes(store: Store) -> bool:
    learns = not store.is_group and store.serves_learned and store.learning != Store.Learning.OFF
    return learns and store.conversations.all()[:LEAST_CONVERSATIONS].count() == LEAST_CONVERSATIONS


def renew_themes(store: Store) -> None:
    """Call it outside any transaction, once the store's turns have their vectors."""
    with snapshot():
        # The last of a store's runs asks for upkeep, so an import is gone over once and not at each call.
        waiting = store.runs.unfinished().filter(job=ConsolidationRun.Job.LEARN)
        if not may_have_themes(reload(store, "memory store")) or waiting.exists():
            return
        revision, talk, not_to_raise = store.revision, read_talk(store), NotToRaise(store)
        dismissals = list(store.rejections.order_by("id"))
        was_forgotten = guarded_terms(store)
        topics = [subject for topic in store.topics.all() for subject in topic.subjects]
    matcher = TopicMatcher(ruled_out) if (ruled_out := [*topics, *store.pal.role.never_keep]) else None
    found = []
    try:
        links = shipped().links(with_vectors(talk.sentences))
        for name, group in shipped().themes(links, local_embedder().embed, was_forgotten).items():
            if not _is_not_to_be_raised(group, name, not_to_raise) and not _is_on(matcher, group, name):
                dismissal = _dismissal_of(group, name, dismissals, links, talk, store)
                found.append(FoundTheme(name, [(each.turn, each.span) for each in group.cited], dismissal))
    except EmbedderUnavailable as error:
        logger.warning("%s Themes are left as they are.", error)
        return
    save_themes(store, found, read=talk.turns, revision=revision)


def _is_on(topics: TopicMatcher | None, group: Group, name: str) -> bool:
    """Sentences that each slipped past a topic can add up to it, and so can those that the person kept."""
    if topics is None:
        return False
    said = [" ".join(each.text for each in stretch.cited) for stretch in group.stretches[-_MOST_SCREENED:]]
    named, *hits = match_texts(topics, [name, *said])
    return named or 3 * sum(hits) >= len(hits)


def _is_not_to_be_raised(group: Group, name: str, matters: NotToRaise) -> bool:
    if matters.covers(name, {turn for stretch in group.stretches for turn in stretch.turns}):
        return True
    if not matters.texts:
        return False
    space = shipped().space
    places = space.place(local_embedder().embed(list(map(unframed, matters.texts[:_MOST_COMPARED]))))
    return bool((places @ group.place(space)).max() >= _SAME_MATTER)


def _has_gist(group: Group, gist: str) -> bool:
    space = shipped().space
    return bool(gist and space.place(vector_of(gist)) @ group.place(space) >= _SAME_MATTER)


def _dismissal_of(
    group: Group,
    name: str,
    dismissals: Sequence[RejectedObservation],
    links: Links,
    talk: RecentTalk,
    store: Store,
) -> int | None:
    """That of a theme which had this one's name or gist, many of its turns, or turns that meant the same."""
    if not dismissals:
        return None
    digests = {each: {theme_turn_digest(talk.turns[turn]) for turn in each.turns} for each in links.stretches}
    named = _name_digests(group, name, store)
    for dismissal in dismissals:
        known = set(dismissal.digests)
        if not known.isdisjoint(named) or _has_gist(group, dismissal.gist):
            return dismissal.id
        if theirs := [each for each in links.stretches if not known.isdisjoint(digests[each])]:
            shared = len(set(theirs).intersection(group.stretches))
            is_mostly_it = 2 * shared >= min(len(group.stretches), max(len(theirs), LEAST_CONVERSATIONS))
            if is_mostly_it or links.between(group.stretches, theirs) >= _AS_DISMISSED:
                return dismissal.id
    return None


def _name_digests(group: Group, name: str, store: Store) -> set[str]:
    """Without those of a label's own words: "Knee trouble" is not dismissed with "Car trouble"."""
    said = {term for sentence in group.cited for term in content_terms(sentence.text)}
    unsaid = [word for word in words(name) if said.isdisjoint(content_terms(word)) and word != name.lower()]
    left_out = (theme_name_digests(store.account, word) for word in unsaid)
    return set(theme_name_digests(store.account, name)).difference(*left_out)
