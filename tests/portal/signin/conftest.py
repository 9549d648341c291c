import pytest
from django.core.cache import cache

from tests.support.members import PASSWORD, new_member


@pytest.fixture(autouse=True)
def quick_hashing(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    cache.clear()


@pytest.fixture
def owner(quick_hashing):
    return new_member(email="olive@lantern.example", password=PASSWORD)


@pytest.fixture
def mail(settings, mailoutbox):
    settings.SENDS_MAIL = True
    return mailoutbox
