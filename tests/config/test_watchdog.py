from config.errors import SetupError
from config.supervisor import LONGEST_PAUSE, Watchdog


class Puppet:
    name = "puppet"
    patience = 30

    def __init__(self):
        self.now = 0.0
        self.alive = self.responsive = self.starts_well = True
        self.started, self.killed = [], []
        self.watch = Watchdog(self, lambda: self.now)

    def run_for(self, seconds):
        for _ in range(seconds * 4):
            self.now += 0.25
            self.watch.check()

    def start(self):
        self.started.append(self.now)
        if not self.starts_well:
            raise SetupError("The disk is full.")
        self.alive = self.responsive = True

    def is_alive(self):
        return self.alive

    def responds(self):
        return self.responsive

    def kill(self):
        self.killed.append(self.now)
        self.alive = False


def test_a_steady_service_is_left_alone_and_restarted_at_once_when_it_dies():
    service = Puppet()
    service.run_for(100)
    service.alive = False
    service.run_for(100)
    assert service.started == [100.25]


def test_a_silent_service_is_restarted_only_when_its_patience_has_run_out():
    service = Puppet()
    service.run_for(5)
    service.responsive = False
    service.run_for(29)
    assert service.killed == []
    service.run_for(10)
    assert len(service.killed) == len(service.started) == 1


def test_a_slow_starter_is_given_longer_but_not_for_ever():
    service = Puppet()
    service.responsive = False
    service.run_for(290)
    assert service.killed == []
    service.run_for(20)
    assert len(service.killed) == 1


def test_one_answer_renews_the_patience():
    service = Puppet()
    for responsive, seconds in [(True, 4), (False, 25), (True, 4), (False, 25)]:
        service.responsive = responsive
        service.run_for(seconds)
    assert service.killed == []


def test_a_service_that_cannot_start_is_tried_ever_less_often_but_never_given_up():
    service = Puppet()
    service.alive = service.starts_well = False
    service.run_for(120)
    pauses = [later - earlier for earlier, later in zip(service.started, service.started[1:], strict=False)]
    assert pauses[:4] == [1, 2, 4, 8]
    assert set(pauses[4:]) == {LONGEST_PAUSE}
    service.starts_well = True
    service.run_for(LONGEST_PAUSE)
    assert service.alive
