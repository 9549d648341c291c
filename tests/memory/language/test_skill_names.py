import pytest

from memory.language.skill_names import skill_key

# Each line is one skill, and no two lines are the same one.
SKILLS = [
    ["adding fractions", "Fraction addition", "addition of fractions", "how to add fractions together"],
    ["multiplying fractions", "Multiplication of Fractions", "fraction multiplication"],
    ["subtracting fractions", "fraction subtraction"],
    ["dividing fractions", "division with fractions"],
    ["fractions", "Understanding fractions", "working with fractions"],
    ["simplifying fractions", "fraction simplification"],
    ["long division", "the long division", "Long-division"],
    ["converting fractions to decimals", "fractions into decimals", "Fraction-to-decimal conversion"],
    ["converting decimals to fractions"],
    ["factorising quadratics", "Quadratic factorization", "factoring quadratics"],
    ["expanding brackets", "bracket expansion"],
    ["the 7 times table", "seven times tables", "7 multiplication table"],
    ["the 8 times table"],
    ["subtraction with borrowing"],
    ["subtraction without borrowing"],
    ["Spanish past tense", "the past tense in Spanish"],
    ["French past tense"],
    ["conjugating verbs", "verb conjugation"],
    ["A major scale"],
    ["major scales"],
    ["F major scale"],
    ["F# major scale"],
    ["for loops"],
    ["while loops"],
    ["C++ pointers", "pointers in C++"],
    ["C pointers"],
    ["分数の足し算"],
    ["分数の掛け算"],
]


@pytest.mark.parametrize("names", SKILLS, ids=lambda names: names[0])
def test_wordings_of_one_skill_have_one_key(names):
    assert len(set(map(skill_key, names))) == 1


def test_different_skills_stay_apart():
    assert len({skill_key(names[0]) for names in SKILLS}) == len(SKILLS)
