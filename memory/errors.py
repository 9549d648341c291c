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
        self.headers: dict[str, str] = {}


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


class Busy(Refused):
    """The request was in order, and can be sent again."""

    status = 429
    code = "busy"

    def __init__(self, message: str, retry_after: int = 5) -> None:
        super().__init__(message)
        self.headers["Retry-After"] = str(retry_after)
