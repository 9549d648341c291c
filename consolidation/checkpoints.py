"""A learner's progress through a long conversation, kept on its run until the changes are applied."""

import hashlib
from typing import Any

from consolidation.learners.interface import Snapshot
from consolidation.runs import Superseded, lock_run, revisions_of
from memory.db.transactions import atomic
from memory.models import ConsolidationRun


class RunCheckpoint:
    def __init__(self, run: ConsolidationRun) -> None:
        self._run = run
        self._row = ConsolidationRun.objects.filter(id=run.id)
        self._revisions = revisions_of(run)

    def load(self, snapshot: Snapshot) -> Any:
        # The run was last locked to read the snapshot, so these are the snapshot's revisions.
        self._revisions = revisions_of(self._run)
        saved = self._row.values_list("checkpoint", flat=True).first()
        return saved["progress"] if saved and saved["digest"] == self._digest(snapshot) else None

    @atomic
    def save(self, snapshot: Snapshot, progress: Any) -> None:
        lock_run(self._run)
        # Words that were forgotten while the model was reading them must not be written back.
        if revisions_of(self._run) != self._revisions:
            raise Superseded
        # Each part gets its own tries, or a long conversation would use them up while getting somewhere.
        self._run.attempts = 1
        self._row.update(checkpoint={"digest": self._digest(snapshot), "progress": progress}, attempts=1)

    def _digest(self, snapshot: Snapshot) -> str:
        return hashlib.sha256(ascii((self._revisions, snapshot)).encode()).hexdigest()
