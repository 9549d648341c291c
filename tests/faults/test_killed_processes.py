import signal

from tests.support.faults import calls_in_flight, skip_the_wait, worker_calling
from tests.support.service import eventually, is_alive, kill


def test_killing_the_idle_workers_does_not_wedge_the_cluster(service, runtime):
    # Only in a new cluster does the order of the processes tell which are workers.
    old = service.processes("qcluster")
    kill(old[0])
    eventually(lambda: not any(map(is_alive, old)) and len(service.processes("qcluster")) == 5)
    guard, *workers, _monitor, _pusher = service.processes("qcluster")
    [(newest,)] = service.sql("SELECT coalesce(max(id), 0) FROM django_q_ormq")
    runtime.await_learned(runtime.hand_over())
    eventually(lambda: service.sql("SELECT count(*) FROM django_q_ormq WHERE id > %s", [newest]) == [(0,)])
    kill(*workers)
    runtime.await_learned(runtime.hand_over())
    assert not is_alive(guard)
    assert "the whole cluster has to restart" in service.log
    runtime.assert_each_learned_once()


def test_a_worker_killed_mid_run_has_it_resumed_within_two_minutes_while_others_carry_on(
    service, runtime, model
):
    gate = model.hold()
    interrupted = runtime.hand_over()
    gate.wait()
    kill(worker_calling(model, service))
    gate.release()
    runtime.await_learned(runtime.hand_over(), seconds=20)
    runtime.await_learned(interrupted, seconds=100)
    runtime.assert_each_learned_once()


def test_a_worker_killed_with_thirty_two_calls_in_flight_loses_none(service, runtime, model):
    model.delay = 30
    for _ in range(32):
        runtime.hand_over()
    eventually(lambda: calls_in_flight(model, service) == 32, 25)
    kill(worker_calling(model, service))
    model.delay = 0
    skip_the_wait(service, "running")
    runtime.assert_each_learned_once()


def test_a_frozen_cluster_is_replaced(service, runtime):
    frozen = service.processes("qcluster")
    for process in frozen:
        process.suspend()
    runtime.await_learned(runtime.hand_over(), seconds=110)
    assert "The workers service stalled" in service.log
    assert not any(map(is_alive, frozen))


def test_killing_the_web_server_under_load_loses_nothing(service, runtime):
    with runtime.under_load():
        kill(*service.processes("gunicorn"))
    assert "The web service died" in service.log
    runtime.assert_each_learned_once()


def test_killing_everything_at_once_under_load_loses_nothing(service, runtime, model):
    gate = model.hold()
    with runtime.under_load():
        gate.wait()
        kill(*service.processes())
        service.process.wait()
        gate.release()
        service.start()
    skip_the_wait(service, "running")
    runtime.assert_each_learned_once()


def test_a_killed_supervisor_takes_its_children_with_it_and_the_next_takes_over_the_database(
    service, runtime
):
    runtime.await_learned(runtime.hand_over())
    postmaster = service.processes("bin/postgres")[0]
    service.stop(signal.SIGKILL)
    eventually(lambda: not service.processes("gunicorn") + service.processes("qcluster"), 10)
    service.start()
    runtime.hand_over()
    runtime.assert_each_learned_once()
    assert is_alive(postmaster)
    service.stop()
    assert service.processes() == []
    service.start()
