"""Files uploaded in the console, which wait in the database for the workers."""

import io

import pytest
from django.db import OperationalError, connection

from memory.access.actors import SYSTEM
from memory.actions.imports import stop_import
from memory.imports.formats.entries import ImportOptions
from memory.imports.uploads import MOST_ATTEMPTS, import_uploads, queue_upload
from memory.models import Import, Pal, Turn, UploadChunk
from tests.support.api import ok
from tests.support.files import LOG
from tests.support.traces import in_database


@pytest.fixture
def upload(acme):
    acme.pal("guide")
    return lambda text=LOG, **options: queue_upload(
        Pal.objects.get(), io.BytesIO(text.encode()), ImportOptions(**options), actor=SYSTEM
    )


def outcome(job):
    job.refresh_from_db()
    assert (UploadChunk.objects.count(), job.encrypted_request) == (0, "")
    return job.state, job.counts


def test_a_waiting_file_cannot_be_read_in_the_database_and_goes_when_it_is_imported(upload):
    job = upload("Olive: I collect teapots.\nMaya: Lovely.", participant="p-17", person=("Olive",))
    assert (job.is_waiting, in_database("teapots", "Olive", "p-17")) == (True, [])
    import_uploads()
    assert outcome(job) == ("finished", {"imported": 1})
    assert Turn.objects.get(role="user").text == "I collect teapots."


def test_a_file_goes_when_it_is_stopped_or_refused(upload):
    stopped, refused = upload(), upload("\0\1\2" * 100)
    stop_import(stopped)
    import_uploads()
    assert (outcome(stopped), outcome(refused)) == (("stopped", {}), ("refused", {}))


def test_an_import_that_loses_the_database_goes_on_later_and_reports_each_record_once(upload):
    def cut_off(execute, sql, parameters, *rest):
        if "oboe" in str(parameters):
            raise OperationalError
        return execute(sql, parameters, *rest)

    job = upload()
    with connection.execute_wrapper(cut_off), pytest.raises(OperationalError):
        import_uploads()
    job.refresh_from_db()
    assert (job.is_running, job.done) == (True, 1)
    import_uploads()
    assert (outcome(job), job.records.count()) == (("finished", {"imported": 2}), 2)


@pytest.mark.parametrize("how", ["person", "store", "reset"])
def test_someone_erased_while_the_file_waits_is_not_brought_back(acme, upload, how):
    job, anna = upload(), acme.person("anna")
    if how == "person":
        ok(acme.delete("/v2/participants", participant_tag="anna"))
    else:
        ok(acme.delete(anna.url) if how == "store" else acme.post(f"{anna.url}/reset"))
    import_uploads()
    assert outcome(job) == ("finished", {"imported": 1, "skipped": 1})
    assert in_database("teapots") == []


def test_a_file_that_keeps_killing_its_importer_is_given_up(upload):
    job = upload()
    Import.objects.update(attempts=MOST_ATTEMPTS)
    import_uploads()
    assert outcome(job) == ("stopped", {})


def test_a_file_from_before_a_change_of_the_secret_key_is_given_up(upload, settings):
    job = upload()
    settings.SECRET_KEY = "another"
    import_uploads()
    assert outcome(job) == ("stopped", {})
