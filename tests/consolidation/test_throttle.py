"""The number of calls in flight, against simulated servers on a clock that the test moves."""

import heapq
from itertools import count

import pytest

from consolidation.throttle import CrowdedOut, Throttle
from memory.providers.errors import ModelError

TIMEOUT = 180


class Simulation:
    """Keeps as many calls going as the throttle admits. `server` gives a call's seconds and its error."""

    def __init__(self):
        self.now, self.calls, self.order = 0.0, [], count()
        self.throttle = Throttle(32, TIMEOUT, lambda: self.now)

    def run(self, server, seconds):
        outcomes, until = [], self.now + seconds
        while self.now < until:
            while self.throttle.admits_learning(len(self.calls), 0):
                watch = self.throttle.watching()
                watch.__enter__()
                took, code = server(self)
                heapq.heappush(self.calls, (self.now + took, next(self.order), watch, code))
            if not self.calls:
                self.now += 0.5
                continue
            self.now, _, watch, code = heapq.heappop(self.calls)
            error = code and ModelError(code)
            try:
                watch.__exit__(error and ModelError, error, None)
                outcomes.append("counted" if code else "answered")
            except CrowdedOut:
                outcomes.append("deferred")
        return outcomes


def roomy(seconds):
    return lambda simulation: (seconds, None)


def refusing_past(most):
    def serve(simulation):
        serving = sum(code is None for *_, code in simulation.calls)
        return (10, None) if serving < most else (0.1, "model_rate_limited")

    return serve


def one_slot(seconds):
    """It queues without limit, and goes on with calls whose caller has left."""
    free_at = 0

    def serve(simulation):
        nonlocal free_at
        free_at = max(free_at, simulation.now) + seconds
        took = free_at - simulation.now
        return (took, None) if took <= TIMEOUT else (TIMEOUT, "model_timeout")

    return serve


@pytest.mark.parametrize("most", [1, 4, 10])
def test_it_settles_at_what_a_server_takes_and_climbs_back_when_there_is_room(most):
    simulation = Simulation()
    outcomes = simulation.run(refusing_past(most), 600)
    assert simulation.throttle.limit <= 2 * most
    assert outcomes.count("answered") >= 0.85 * 60 * most
    assert outcomes.count("deferred") <= 32 + outcomes.count("answered")
    assert "counted" not in outcomes
    simulation.run(roomy(10), 70)
    assert simulation.throttle.limit == 32


@pytest.mark.parametrize("seconds", [5, 10, 30, 60])
def test_a_server_with_one_slot_is_kept_busy_and_stops_timing_out(seconds):
    simulation, server = Simulation(), one_slot(seconds)
    assert "counted" not in simulation.run(server, 3600)
    later = simulation.run(server, 3600)
    assert set(later) == {"answered"}
    assert len(later) >= 0.95 * 3600 / seconds


def test_a_model_that_is_always_slow_is_not_taken_for_a_queue():
    simulation = Simulation()
    simulation.run(refusing_past(0), 5)
    assert simulation.throttle.limit == 1
    simulation.run(roomy(120), 1200)
    assert simulation.throttle.limit == 32


def test_a_server_that_refuses_everything_is_asked_about_once_a_second():
    assert len(Simulation().run(refusing_past(0), 60)) < 32 + 32 + 60


def test_a_call_that_fails_with_no_other_in_flight_has_only_itself_to_blame():
    with pytest.raises(ModelError) as raised, Throttle(32, TIMEOUT).watching():
        raise ModelError("model_timeout")
    assert not isinstance(raised.value, CrowdedOut)


def test_neither_learning_nor_screening_can_take_every_place():
    throttle = Throttle(32, TIMEOUT)
    assert (throttle.admits_learning(32, 0), throttle.admits_screening(32, 7)) == (False, True)
    assert (throttle.admits_learning(15, 24), throttle.admits_screening(0, 24)) == (True, False)
    assert (throttle.admits_learning(20, 20), throttle.admits_screening(20, 20)) == (False, False)
