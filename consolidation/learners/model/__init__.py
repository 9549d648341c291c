"""The learner that asks a language model. Its prompts are the files in prompts/."""

from collections.abc import Sequence

from consolidation.learners.interface import Checkpoint, Proposal, Snapshot
from consolidation.learners.model import screening
from consolidation.learners.model.learning import Learning
from memory.providers.chat import ChatModel, Usage
from memory.text.markers import has_words


class ModelLearner:
    judges_meaning = True

    def __init__(self, checkpoint: Checkpoint | None = None) -> None:
        self._checkpoint = checkpoint
        self.usage = Usage()
        self._chat = ChatModel(self.usage)
        self.name = self._chat.name

    def propose(self, snapshot: Snapshot) -> Proposal:
        if not any(has_words(turn.text) for turn in snapshot.turns):
            return Proposal()
        return Learning(self._chat, snapshot, self._checkpoint).run()

    def touching(self, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
        return screening.touching(self._chat, topics, texts)
