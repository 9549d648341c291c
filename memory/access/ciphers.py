"""Encrypting what the database must hold but should not give away. The key is not in the database."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def cipher_for(purpose: str) -> Fernet:
    """Its key follows from THROUGHLINE_SECRET_KEY and the purpose, so a released purpose must not change."""
    return Fernet(base64.urlsafe_b64encode(salted_hmac(purpose, "key", algorithm="sha256").digest()))
