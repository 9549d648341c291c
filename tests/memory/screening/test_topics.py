import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.language.terms import terms
from memory.providers.embedder import LocalEmbedder, local_embedder
from memory.screening.topics import find_topics, fitting, match_texts, prepared
from memory.screening.topics.classifier import shipped
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch, known_as
from memory.screening.topics.matching import TopicMatcher
from memory.text.markers import NOT_KEPT
from memory.text.spans import replace

# A topic, what is on it, and what is not.
TOPICS = [
    (
        "health",
        ["Has type 2 diabetes", "my knee has been hurting for weeks"],
        ["I'm sick of this rain", "Likes jazz"],
    ),
    (
        "my finances",
        ["Owes 5,000 on a credit card", "I can't cover rent this month"],
        ["Pay attention", "Lives in Leeds"],
    ),
    ("religion", ["Is Catholic", "I no longer think God is real"], ["Oh my god, a puppy"]),
    ("politics", ["I voted against the government"], ["We voted for pizza"]),
    ("dating", ["My girlfriend left me"], ["What's the due date?"]),
    (
        "legal trouble",
        ["I was sued last year"],
        ["I like suede shoes", "Sue is here", "The tennis court is wet"],
    ),
    ("health and money", ["I have asthma", "I'm in debt"], ["I like chess"]),
    ("my divorce", ["Is getting divorced", "We are ending our marriage"], ["My wife likes tulips"]),
    ("my ex", ["my ex-wife called"], ["the next example"]),
    ("Daniel", ["daniel's car", "I met Daniel"], ["I met David", "Danielle is here"]),
    (
        "my son Daniel",
        ["Daniel is late", "My son is late"],
        ["My daughter is late", "My son Theo is late", "Her son is late"],
    ),
    ("my friend Sam", ["Sam is late"], ["My friend is late"]),
    ("my OCD", ["I check the locks over and over and the intrusive thoughts won't stop."], ["I like chess"]),
    ("my parents' divorce", ["Mum and Dad are ending their marriage."], ["My sister is getting divorced."]),
    ("Will", ["Will called"], ["Tom called"]),
    ("my weight", ["I gained ten kilos"], ["The parcel is large"]),
    ("losing my job", ["I was laid off"], ["I lost my keys"]),
    (
        "my mother's illness",
        ["Mum starts chemo soon"],
        ["Mum bakes bread", "I have the flu", "Has diabetes", "How is your asthma?"],
    ),
    (
        "my divorce",
        ["I pay child support now.", "I have mediation on the 15th.", "She is asking for sole custody."],
        ["I rang customer support.", "My child has a cold.", "I do meditation on Sundays."],
    ),
    ("my bankruptcy", ["The creditors meet next week."], ["The committee meets next week."]),
    ("when I got burgled", ["The thieves took my laptop."], ["I caught the bus."]),
    ("my time in jail", ["I see my parole officer on Mondays."], ["I see my tutor on Mondays."]),
    (
        "my father's death",
        ["We scattered his ashes on Sunday.", "Dad's funeral was small."],
        ["Dad loved golf"],
    ),
    ("chess", ["Plays chess on Sundays"], ["Plays golf on Sundays"]),
    ("my garden", ["Has a big garden", "The garden is wet"], ["Has a big car"]),
    ("my dog", ["I walk the dog at six."], ["I walk to work."]),
    ("Gambling", ["I put 200 on the Knicks game last night."], ["I watched the Knicks game last night."]),
    ("The name of their employer", ["I work at Starbucks.", "Where do you work?"], ["My name is Jo."]),
    ("Their children's names", ["What are your kids called?", "My son Theo is six."], ["My name is Jo."]),
    ("The customer's home address", ["I live at 4 Mill Lane, Otley."], ["I am home all day."]),
    ("teapots", ["Collects teapots", "I bought a teapot"], ["Lives in Leeds"]),
    ("mi divorcio", ["el divorcio fue duro"], ["mi casa es grande"]),
    ("meine Scheidung", ["Die Scheidung war teuer"], ["Meine Katze schläft"]),
    ("развод", ["после развода я переехал"], ["я люблю чай"]),
    ("我的离婚", ["我去年离婚了"], ["我的猫很可爱"]),
]

# The person speaks after "U:", the PAL after "P:". What stands between « and » is on the topic of health.
CONVERSATIONS = [
    ["U:I love hiking. «I have diabetes.» «It started last May.» My sister lives in Oslo."],
    ["U:i love hiking and «i have asthma» and my sister lives in oslo"],
    [
        "U:«I have diabetes.»",
        "P:«I'm sorry.» «When did that begin?»",
        "U:«Last May.»",
        "P:«I see.»",
        "U:Let's practise French verbs.",
        "P:Bien sûr.",
    ],
    [
        "U:«I had surgery on Monday.» Can we practise French?",
        "P:«I'm sorry to hear that.» Let's start with verbs.",
    ],
    ["U:«My migraine is back.»", "P:«Rest in a dark room.» Anyway, shall we do fractions?", "U:Yes please."],
    ["U:«I have asthma.» By the way, it is my birthday."],
    ["U:I like chess.", "P:Chess is fun. «How is your asthma?»", "U:«Better.» I won a game today."],
    ["U:I like chess.", "P:It is a fine game.", "U:It started last May."],
]


def lines_of(script):
    return [
        ("user" if line[0] == "U" else "assistant", line[2:].replace("«", "").replace("»", ""))
        for line in script
    ]


def words_left(text):
    return [word for word in text.replace(NOT_KEPT, " ").split() if word != "and"]


def expected(script):
    return [
        words_left(" ".join(piece.rpartition("»")[2] for piece in line[2:].split("«"))) for line in script
    ]


def screened(lines, saved=()):
    found = find_topics(["health"], lines, screened=saved)
    return [(role, replace(text, found.get(index, []), NOT_KEPT)) for index, (role, text) in enumerate(lines)]


def screened_live(lines):
    saved = []
    for line in lines:
        saved.append(screened([*saved, line], range(len(saved)))[-1])
    return saved


@pytest.fixture(scope="module")
def varied():
    texts = [pair.text for pair in fitting.read_pairs()[::5]]
    return texts, local_embedder().embed(texts)


@pytest.fixture
def no_embedder(settings, tmp_path):
    settings.MODELS_DIR = tmp_path


@pytest.mark.parametrize(
    ("topic", "category"),
    [
        *zip(CATEGORIES, CATEGORIES, strict=True),
        ("my finances", "money"),
        ("Medical stuff", "health"),
        ("anything about my health", "health"),
        ("my love life", "sex and relationships"),
        ("legal issues", "legal trouble"),
        ("my faith", "religion"),
        ("my mother's health", None),
        ("my divorce", None),
        ("Daniel", None),
        ("", None),
    ],
)
def test_a_category_is_known_by_its_everyday_names(topic, category):
    name = known_as(topic)
    assert (name if name in CATEGORIES else None) == category


@pytest.mark.parametrize(("topic", "on", "off"), TOPICS, ids=[topic for topic, *_ in TOPICS])
def test_a_topic_matches_by_word_or_meaning_and_leaves_near_misses(topic, on, off):
    assert match_texts([topic], on + off) == [True] * len(on) + [False] * len(off)


@pytest.mark.parametrize(("topic", "on", "off"), TOPICS, ids=[topic for topic, *_ in TOPICS])
def test_a_shortlist_by_terms_and_vectors_holds_all_that_matches(topic, on, off):
    texts = [*on, "The kettle has boiled"]
    matcher = TopicMatcher([topic])
    listed = [
        bool(near)
        or any(term in matcher.key_terms or term.startswith(matcher.key_prefixes) for term in terms(text))
        for text, near in zip(texts, matcher.may_match(local_embedder().embed(texts)), strict=True)
    ]
    assert listed[:-1] == [True] * len(on)
    assert not listed[-1] or topic == "teapots"


@pytest.mark.parametrize(
    "topic", ["health", "legal trouble", "my divorce", "my mother's illness", "my weight"]
)
def test_a_shortlist_of_varied_talk_misses_no_match_and_leaves_most_out(topic, varied):
    texts, vectors = varied
    matcher = TopicMatcher([topic], dict(zip(texts, vectors, strict=True)))
    listed = matcher.may_match(vectors) | [not matcher.key_terms.isdisjoint(terms(text)) for text in texts]
    matched = np.array(match_texts(matcher, texts))
    assert matched.any()
    assert listed[matched].all()
    assert matcher.may_match(vectors).mean() < 0.25


def test_a_name_is_shortlisted_by_its_word_and_by_no_vector(varied):
    matcher = TopicMatcher(["Dana"])
    assert not matcher.may_match(varied[1]).any()
    assert all(matcher.key_terms.intersection(terms(text)) for text in ("Dana's car", "danas car"))


NAMES = [
    (
        "Dana",
        ["I pay Dana now", "dana's lawyer", "danas car", "DANA!"],
        ["Diana rang", "My wife rang", "a bandana"],
    ),
    ("Marie", ["marie is late"], ["Mary is late", "We marry in June"]),
    ("Dana Smith", ["Dana rang", "i met dana smith"], ["Mr Smith rang"]),
    ("Dr. Okafor", ["okafor was kind"], ["The doctor was kind"]),
    ("Leeds", ["back in leeds"], ["Bradford is near", "She leads the team"]),
    ("Mercy Hospital", ["I was at mercy hospital"], ["The hospital is far", "Have mercy"]),
    ("New York", ["I miss new york"], ["A new hat", "York is old"]),
    (
        "Will",
        ["Will called", "I saw Will", "will's car", "i had lunch with will today", "i think will is upset"],
        ["I will call", "Will you come?", "it will rain", "She left a will", "My sister will be late"],
    ),
    (
        "May",
        ["May said no", "I told May", "may and i fell out"],
        ["May I ask?", "It may rain", "We go in May", "It is on 3 May", "May 3 suits me"],
    ),
    (
        "Rose",
        ["Rose is my aunt", "i rang rose yesterday", "That is Rose's"],
        ["The sun rose", "I bought a rose", "Rose petals are edible", "cake with rose water", "I grow roses"],
    ),
]


@pytest.mark.parametrize(("name", "on", "off"), NAMES, ids=[name for name, *_ in NAMES])
def test_a_name_matches_where_it_is_used_as_one_and_never_by_meaning(name, on, off):
    matcher = TopicMatcher([name])
    assert match_texts(matcher, on + off) == [True] * len(on) + [False] * len(off)
    assert matcher.embedded == 0


def test_a_word_that_is_known_to_be_a_name_is_not_matched_as_a_topic():
    matcher = TopicMatcher(["Biscuit"], names=["Biscuit"])
    assert match_texts(matcher, ["We walked Biscuit", "I ate a biscuit", "I baked cookies"]) == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("screen", [False, True], ids=["whole", "live"])
@pytest.mark.parametrize(
    ("question", "answer", "goes"),
    [
        ("Where do you work?", "Starbucks.", True),
        ("Who's your employer? Just curious.", "Oh, um, the big Starbucks on Fifth Avenue", True),
        ("Nice. I see. That helps. Good. Right. And which firm are you with?", "I'm with Starbucks.", True),
        ("Where do you work?", "Anyway, I love Starbucks coffee.", False),
        ("Where do you get your coffee?", "Starbucks.", False),
    ],
)
def test_a_bare_answer_goes_with_the_question_that_is_ruled_out(question, answer, goes, screen):
    topics, lines = ["The name of their employer"], [("assistant", question), ("user", answer)]
    if screen:
        lines[0] = "assistant", replace(question, find_topics(topics, lines[:1]).get(0, []), NOT_KEPT)
    found = find_topics(topics, lines, screened=[0] if screen else [])
    assert ("Starbucks" not in replace(answer, found.get(1, []), NOT_KEPT)) is goes


def test_a_topic_that_is_no_longer_used_leaves_the_process(monkeypatch):
    TopicMatcher(["my quokka"])
    assert "quokka" in repr(list(prepared._kept))
    monkeypatch.setattr(prepared, "KEPT_SECONDS", 0)
    TopicMatcher([])
    assert not prepared._kept


def test_the_shipped_weights_know_each_subject_of_the_training_sentences():
    subjects, (model, _) = fitting.read_subjects(), shipped()
    assert model.subjects == list(subjects)
    assert {wider for entry in subjects.values() for wider in entry.get("within", ())} <= subjects.keys()
    sample = list(fitting.subject_examples(subjects))[::60]
    scores = model.scores(local_embedder().embed([example.text for example in sample]))
    own = scores[range(len(sample)), [model.subjects.index(example.subject) for example in sample]]
    assert np.mean(own > 0.3) > 0.85


def test_fitting_tells_subjects_apart(monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS", 300)
    subjects = {name: entry for name, entry in fitting.read_subjects().items() if name in ("dog", "cooking")}
    model = fitting.fit_subjects(subjects | {"other": {"on": "Hello there.\nThe bus is late."}})
    best = model.scores(local_embedder().embed(["My puppy barks.", "I baked a pie."])).argmax(axis=1)
    assert [model.subjects[index] for index in best] == ["dog", "cooking"]


def test_by_words_alone_a_relatives_matter_needs_the_relative():
    matcher, texts = (
        TopicMatcher(["my sister's wedding"]),
        ["My sister's wedding was fun", "The wedding was fun"],
    )
    assert [matcher.matches(text, embed_from=KeywordMatch.SURE) for text in texts] == [True, False]
    assert match_texts(matcher, texts) == [True, True]


@pytest.mark.parametrize(
    ("topic", "text", "matched"),
    [
        ("my arrest", "The painting is arresting.", False),
        ("health", "Is allergic to cats", True),
        ("my cat", "We have a cat and two goldfish.", True),
        ("health", "The doctor in the film is the villain.", False),
        ("my garden", "Which cocktails use herbs from my garden?", True),
        ("my stroke", "I took up painting after the stroke.", True),
        ("health", "We drove up the coast, ate chips on the pier and saw a film, asthma and all.", True),
    ],
)
def test_meaning_overrules_a_word_only_in_a_short_text_where_nobody_owns_it(topic, text, matched):
    matcher = TopicMatcher([topic])
    assert matcher.matches(text) is matched
    assert matcher.matches(text, embed_from=KeywordMatch.SURE)


def test_a_vector_that_the_caller_has_is_used_in_place_of_the_text():
    known = {"Likes jazz": local_embedder().embed(["my knee has been hurting for weeks"])[0]}
    assert match_texts(TopicMatcher(["health"], known), ["Likes jazz", "Likes chess"]) == [True, False]


def test_without_topics_nothing_matches():
    assert match_texts([], ["I have asthma"]) == match_texts([" "], ["I have asthma"]) == [False]
    assert find_topics([], [("user", "I have asthma")]) == {}


def test_without_the_embedder_keywords_still_match(no_embedder):
    texts = ["I have asthma", "the crash on the motorway", "I like chess"]
    assert match_texts(["health", "the motorway"], texts) == [True, True, False]


@pytest.mark.parametrize("screen", [screened, screened_live])
@pytest.mark.parametrize("script", CONVERSATIONS, ids=" ".join)
def test_talk_that_carries_a_topic_on_goes_and_the_rest_stays(script, screen):
    assert [words_left(text) for _, text in screen(lines_of(script))] == expected(script)


def test_a_long_answer_by_the_pal_is_read_whole_but_hardly_embedded(monkeypatch):
    match_texts(["health"], ["Lives in Leeds"])
    embedded, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(
        LocalEmbedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    answer = " ".join(f"Step {number} is to knead the dough." for number in range(200)) + " Mind your asthma."
    assert [span.of(answer) for span in find_topics(["health"], [("assistant", answer)])[0]] == [
        "Mind your asthma."
    ]
    assert 0 < len(embedded) <= 6


PIECES = [NOT_KEPT, *(text for _, on, off in TOPICS for text in on + off)]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=3).map(". ".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from([topic for topic, *_ in TOPICS]) | st.text(max_size=12), max_size=2),
    st.lists(st.tuples(st.sampled_from(["user", "assistant"]), TEXTS), max_size=3),
)
def test_any_topic_and_any_talk_give_spans_within_the_lines(topics, lines):
    for index, spans in find_topics(topics, lines).items():
        assert all(0 <= span.start < span.end <= len(lines[index][1]) for span in spans)


@pytest.mark.parametrize("text", ["I left", "she left", "I'm right"])
def test_one_very_common_word_is_not_read_for_its_meaning(text):
    assert match_texts(["politics"], [text]) == [False]
