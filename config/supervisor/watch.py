import logging
import time
from collections.abc import Callable

from config.errors import SetupError
from config.supervisor.services import Service

logger = logging.getLogger(__name__)

PROBE_SECONDS = 3
LONGEST_PAUSE = 15
STEADY_SECONDS = 30
# Before its first response. On an overloaded machine, restarting a slow starter would never end.
STARTING_PATIENCE = 300.0


class Watch:
    """Restarts one service when it dies or stalls, pausing longer each time if it keeps failing."""

    def __init__(self, service: Service, clock: Callable[[], float] = time.monotonic) -> None:
        self.service = service
        self._clock = clock
        self._pause = 0.0
        self._restart_at: float | None = None
        self._started_at = self._probed_at = clock()
        self._silent_since: float | None = None
        self._patience = STARTING_PATIENCE

    def check(self) -> None:
        if self._restart_at is None and (trouble := self._trouble()):
            logger.error("The %s service %s and is being restarted.", self.service.name, trouble)
            self.service.kill()
            self._plan_restart()
        if self._restart_at is not None and self._clock() >= self._restart_at:
            self._restart()

    def _trouble(self) -> str | None:
        if not self.service.is_alive():
            return "died"
        now = self._clock()
        if now - self._probed_at < PROBE_SECONDS:
            return None
        self._probed_at = now
        if self.service.responds():
            self._silent_since = None
            self._patience = self.service.patience
        elif self._silent_since is None:
            self._silent_since = now
        elif now - self._silent_since >= self._patience:
            return "stalled"
        return None

    def _plan_restart(self) -> None:
        steady = self._clock() - self._started_at >= STEADY_SECONDS
        self._pause = 0 if steady else min(max(self._pause * 2, 0.5), LONGEST_PAUSE)
        self._restart_at = self._clock() + self._pause

    def _restart(self) -> None:
        self._restart_at = self._silent_since = None
        self._started_at = self._clock()
        self._patience = STARTING_PATIENCE
        try:
            self.service.start()
        except (SetupError, OSError) as error:
            logger.error("The %s service could not be started: %s", self.service.name, error)
            self._plan_restart()
