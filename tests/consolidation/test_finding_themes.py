"""The plain case of a theme, what is none, and its name. None of this talk is in the training data."""

from random import Random

import pytest

from consolidation.themes.examples import Talk
from consolidation.themes.finding import shipped
from consolidation.themes.fitting import remembering_embedder
from memory.language.terms import content_terms
from memory.over_time.theme_labels import is_backed_label

ROUTINE = [
    ["Morning! How are you?", "Not bad, thanks. Bit of drizzle here."],
    ["Hi, just saying hello.", "I'm making pasta for dinner. Speak soon!"],
    ["What's the capital of Peru?", "Thanks, that's all."],
    ["I weighed 81 kilos this morning.", "Bye for now."],
    ["Good evening. Quiet day, I did the shopping.", "Good night!"],
]
# Each has the names that would do for it, by their words, and what was said in each conversation.
SUBJECTS = {
    "dad father": [
        "I'm worried about my dad.",
        "My father forgot to take his pills again.",
        "I went to see Dad on Sunday and he seemed frail.",
        "Dad doesn't want any help in the house.",
    ],
    "father": [
        "My father has been on my mind.",
        "I phoned my father last night and we didn't say much.",
        "My father is coming to stay in May.",
        "I wish I got on better with my father.",
    ],
    "mum mother": [
        "My mum is in hospital.",
        "They're keeping my mother in for another week.",
        "Mum is home now but she can't manage the stairs.",
    ],
    "brother": [
        "my brother asked to borrow money again",
        "had a huge fight with my brother",
        "my brother hasnt spoken to me since easter",
    ],
    "money debt": [
        "I can't pay all the bills this month.",
        "My credit card is maxed out and I'm scared to look at the statement.",
        "I had to ask my aunt for money to cover the rent.",
        "I lie awake thinking about the debt.",
    ],
    "work job boss workload": [
        "Work is really stressing me out.",
        "I stayed at the office until ten again, there's just too much to do.",
        "My boss gave me yet another project and I can't cope.",
    ],
    "wedding": [
        "We've set a date for the wedding!",
        "The wedding venue wants a deposit by Friday.",
        "We can't agree on the guest list.",
        "I found my wedding dress today.",
    ],
    "piano": [
        "I've taken up the piano again after twenty years.",
        "My piano teacher has given me a Chopin prelude.",
        "I practised scales on the piano every day this week.",
    ],
    "dog rufus": [
        "Our dog Rufus has started limping.",
        "The vet wants to x-ray Rufus.",
        "Rufus wouldn't go for his walk today, poor boy.",
    ],
    "thesis dissertation": [
        "I'm so behind on my dissertation.",
        "My supervisor sent back my second chapter covered in red.",
        "Only six weeks until I have to hand in the thesis.",
    ],
    "moving move house": [
        "We're moving house in the spring.",
        "I've started packing boxes for the move.",
        "The removal van is booked and I'm sad to leave this house.",
    ],
    "neighbour noise": [
        "The neighbours had a party until three.",
        "Next door's music was thumping through the wall again.",
        "I finally complained to my neighbour about the noise.",
    ],
    "sleep": [
        "I haven't been able to sleep properly for weeks.",
        "Awake at four again, staring at the ceiling.",
        "This insomnia is wearing me down.",
    ],
    "spanish": [
        "I've started an evening class in Spanish.",
        "I tried out my Spanish on a waiter and he understood me!",
        "I'm finding Spanish much harder than I expected, but I'm sticking with it.",
    ],
    "divorce": [
        "My wife and I are getting a divorce.",
        "I met the solicitor about dividing up the house.",
        "The divorce papers came today and I couldn't open them.",
    ],
    "lonely loneliness": [
        "I've been feeling very lonely.",
        "I didn't speak to a single person all weekend.",
        "The evenings are so long with nobody to talk to.",
    ],
    "kayak": [
        "I'm building a kayak in the garage.",
        "I glued the deck onto the kayak at the weekend.",
        "The kayak needs three more coats of varnish before I can launch it.",
    ],
    "daughter": [
        "My daughter is being bullied at school.",
        "My daughter came home in tears again.",
        "I spoke to the head teacher about the girls who pick on my daughter.",
    ],
    "knee": [
        "My knee is hurting again.",
        "The doctor thinks I may need an operation on my knee.",
        "I couldn't get down the stairs this morning because of my knee.",
    ],
    "job interview": [
        "I was made redundant and I need to find a job.",
        "I sent off six applications this week and heard nothing.",
        "I have an interview on Thursday, the first in months.",
    ],
}
ONCE_EACH = [
    "My uncle died last week and the funeral is on Monday.",
    "I've been offered a promotion, and I don't know whether to take it.",
    "Someone broke into our shed and took both bikes.",
    "I found a lump and I'm waiting for the scan.",
    "My best friend is emigrating to New Zealand.",
    "The roof is leaking and the repair will cost thousands.",
    "My son has been picked for the county swimming squad.",
    "I've decided to give up alcohol for good.",
    "We had to rehome our parrot, and I feel awful.",
    "I've been called for jury service and I'm nervous about it.",
    "I'm thinking of getting baptised.",
    "My first poem has been accepted by a magazine.",
    "I crashed the car on the ring road, though nobody was hurt.",
    "My girlfriend wants us to move in together.",
]
REPLIES = ["Oh, I see. Do you want to say more?", "Thank you for sharing that.", "And how are you doing?"]


@pytest.fixture(scope="module")
def embed():
    return remembering_embedder()


def themes_in(conversations, embed, **options):
    """Each name, with the places of its conversations in the list."""
    talk = Talk()
    for at, lines in enumerate(conversations):
        talk.add([turn for line in lines for turn in (("U", line), ("A", REPLIES[at % 3]))], embed)
    found = shipped().themes(shipped().links(talk.sentences), embed, **options)
    return {name: sorted(map(talk.conversations.index, group.conversations)) for name, group in found.items()}


def alone(lines):
    return [[line] for line in lines]


def among_routine(lines):
    return [*(["Hi!", line, "Anyway, I'd better go. Bye!"] for line in lines), *ROUTINE]


@pytest.mark.parametrize("setting", [alone, among_routine])
@pytest.mark.parametrize("words", SUBJECTS)
def test_a_subject_of_three_or_four_short_conversations_is_a_theme_with_a_plain_name(words, setting, embed):
    lines = SUBJECTS[words]
    ((name, conversations),) = themes_in(setting(lines), embed).items()
    assert conversations == list(range(len(lines)))
    assert set(content_terms(name)) & set(content_terms(words)), name
    assert name.lower() in " ".join(lines).lower() or is_backed_label(name, lines)


@pytest.mark.parametrize("words", ["dad father", "work job boss workload", "lonely loneliness", "kayak"])
def test_the_very_same_words_three_times_are_a_theme(words, embed):
    assert list(themes_in(alone(SUBJECTS[words][:1] * 3), embed).values()) == [[0, 1, 2]]


def test_twice_is_not_a_theme_and_nor_is_routine(embed):
    twice = [line for words in ("mum mother", "piano", "wedding") for line in SUBJECTS[words][:2]]
    assert themes_in([*alone(twice), *ROUTINE * 4], embed) == {}


@pytest.mark.parametrize("seed", range(10))
def test_ten_weighty_things_told_once_each_make_no_theme(seed, embed):
    assert themes_in(alone(Random(seed).sample(ONCE_EACH, 10)), embed) == {}


def test_themes_are_told_apart_among_things_told_once(embed):
    lines = [*SUBJECTS["piano"], *SUBJECTS["dog rufus"], *SUBJECTS["neighbour noise"], *ONCE_EACH[:2]]
    assert sorted(themes_in(alone(lines), embed).values()) == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_a_label_needs_the_persons_words():
    assert is_backed_label("Dad's health", ["Dad is in hospital."])
    assert not is_backed_label("Dad's health", ["Dad is in Leeds."])
    assert not is_backed_label("Dad's health", ["Mum is in hospital."])
    assert not is_backed_label("Dad's dementia", ["Dad is in hospital."])


def test_a_label_does_not_bring_back_a_forgotten_word(embed):
    lines = [
        "The slugs have eaten every seedling that I planted out.",
        "I dug a barrow of compost into the vegetable patch.",
        "My tomatoes have outgrown the greenhouse.",
    ]
    assert list(themes_in(alone(lines), embed)) == ["Gardening"]
    (name,) = themes_in(alone(lines), embed, is_barred=content_terms("garden").__contains__)
    assert name.lower() in " ".join(lines).lower()
