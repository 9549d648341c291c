"""How an attempt at a skill is worded. Learners use it too, so it knows nothing of the tables."""

NAME_CHARACTERS = 120
HELP_CHARACTERS = 200
OUTCOME_WORDS = {"struggled": "struggled", "helped": "managed with help", "managed": "managed"}


def attempt_text(name: str, outcome: str, helped_by: str = "") -> str:
    return f"{name}: {OUTCOME_WORDS[outcome]}" + (f". What helped: {helped_by}" if helped_by else "")
