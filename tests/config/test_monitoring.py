import pytest
from django.db import OperationalError, connection

from config.errors import is_outage

pytestmark = pytest.mark.django_db


def test_a_probe_is_answered_by_address_over_plain_http_when_other_requests_are_not(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"Host": "192.0.2.7"}).json() == {"status": "ok"}
    assert client.get("/v2/pals", headers={"Host": "192.0.2.7"}).status_code == 400
    assert client.get("/v2/pals").status_code == 301


def test_metrics_are_off_until_a_token_is_set(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_metrics_need_the_token(client, settings):
    settings.METRICS_TOKEN = "right"
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    page = client.get("/metrics", headers={"Authorization": "Bearer right"})
    assert 'throughline_runs{state="due"} 0.0' in page.text


def test_a_query_that_fails_by_its_own_fault_is_no_outage():
    with connection.cursor() as cursor, pytest.raises(OperationalError) as caught:
        cursor.execute("SET LOCAL statement_timeout = 10; SELECT pg_sleep(1)")
    assert not is_outage(caught.value)
