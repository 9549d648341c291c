"""Refusals that the API and the pages both show. A message names the cause and quotes no remembered text."""

from typing import Any


class Refused(Exception):
    status = 400
    code = "invalid"

    def __init__(self, message: str, *, code: str = "", field: str = "", **extra: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.field = field
        self.extra = extra


class OverLimit(Refused):
    code = "limit_exceeded"


class TooLarge(Refused):
    status = 413
    code = "too_large"


class Forbidden(Refused):
    status = 403
    code = "forbidden"


class Missing(Refused):
    status = 404
    code = "not_found"

    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}.")


class Conflict(Refused):
    status = 409
    code = "conflict"
