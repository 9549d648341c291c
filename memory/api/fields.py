"""Request fields that take just the JSON type they name, and say what was wrong."""

import re
import sys
from datetime import date, datetime, time, tzinfo
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memory import limits
from memory.integrations.messages import read_messages
from memory.language.timezones import zone_names
from memory.text.cleaning import clean, storable
from memory.text.metadata import size_of, storable_metadata
from memory.text.transcripts import Transcript

_YEARS = range(1900, 2200)
_LOST_PLUS = re.compile(r"(?<=\d) (?=\d\d:?\d\d$)")


class Text(serializers.CharField):
    """Cleaned of NULs and broken Unicode, where DRF would refuse them."""

    default_error_messages = {
        "invalid": "This must be a string.",
        "max_length": "This is past the limit of {max_length:,} characters.",
    }

    def __init__(self, max_length: int = limits.NAME_CHARACTERS, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(self.cleaned(data) if isinstance(data, str) else data)

    def cleaned(self, text: str) -> str:
        return clean(text)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class CallTopic(Text):
    """Optional. Blank and null are the same as none."""

    def __init__(self, **options: Any) -> None:
        options = {"required": False, "allow_blank": True, "allow_null": True, **options}
        help_text = "What the call is about. The context spends its budget on what bears on it."
        super().__init__(limits.QUERY_CHARACTERS, help_text=help_text, **options)


class Exact(Text):
    """Kept as typed, spaces and all."""

    def __init__(self, max_length: int = limits.NAME_CHARACTERS, **options: Any) -> None:
        super().__init__(max_length, trim_whitespace=False, **options)

    def cleaned(self, text: str) -> str:
        return storable(text) if text.strip() else ""


class Tag(Exact):
    """Never cleaned: that could turn one person's tag into another's."""

    def cleaned(self, text: str) -> str:
        return text if text.strip() else ""


class PublicId(serializers.RegexField):
    default_error_messages = {
        "invalid": "Use 1 to 200 letters, digits and _ . : @ + = -, starting with a letter, a digit or _."
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(rf"^{limits.ID_PATTERN}$", trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str) or data.endswith("\n"):
            self.fail("invalid")
        return data


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError("This must be true or false.")
        return data


class Count(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, bool | str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Finite(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        # Comparing, unlike converting, is safe for a whole number of any size, and is false for NaN.
        if isinstance(data, bool) or not isinstance(data, int | float) or not abs(data) <= sys.float_info.max:
            raise serializers.ValidationError("This must be a finite number.")
        return float(data)


@extend_schema_field(OpenApiTypes.DATETIME)
class Moment(serializers.Field):
    """Keeps the offset that it came with. One with no offset is placed with `in_zone`."""

    def to_internal_value(self, data: Any) -> datetime:
        try:
            # An unescaped "+" in a query string arrives as a space.
            moment = datetime.fromisoformat(_LOST_PLUS.sub("+", data) if "T" in data else data)
        except (TypeError, ValueError):
            raise serializers.ValidationError("Use ISO 8601, such as 2026-03-02T16:00:00Z.") from None
        if moment.year not in _YEARS:
            raise serializers.ValidationError(f"The year must be from {_YEARS[0]} to {_YEARS[-1]}.")
        return moment


class Until(Moment):
    """The end of a range. A date with no time stands for the last instant of that day."""

    def to_internal_value(self, data: Any) -> datetime:
        moment = super().to_internal_value(data)
        try:
            return datetime.combine(date.fromisoformat(data), time.max)
        except ValueError:
            return moment


def in_zone(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return moment.replace(tzinfo=zone) if moment and moment.tzinfo is None else moment


class Day(serializers.DateField):
    def to_internal_value(self, value: Any) -> date:
        day = super().to_internal_value(value)
        if day.year not in _YEARS:
            raise serializers.ValidationError(f"The year must be from {_YEARS[0]} to {_YEARS[-1]}.")
        return day


class Zone(Text):
    def to_internal_value(self, data: Any) -> str:
        name = super().to_internal_value(data)
        if name not in zone_names():
            raise serializers.ValidationError("Use an IANA time zone, such as Europe/Oslo.")
        return name


@extend_schema_field(
    {
        "type": "array",
        "maxItems": limits.MESSAGES,
        "items": {"type": "object", "additionalProperties": True},
        "example": [{"role": "user", "content": "I have a board meeting on Thursday."}],
    }
)
class Messages(serializers.Field):
    def to_internal_value(self, data: Any) -> Transcript:
        return read_messages(data)


@extend_schema_field(OpenApiTypes.ANY)
class Metadata(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        try:
            size = size_of(storable_metadata(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None
        if size > limits.METADATA_BYTES:
            raise serializers.ValidationError(
                f"This is {size:,} bytes of JSON, past the limit of {limits.METADATA_BYTES:,} (2 kB).",
                "max_length",
            )
        return data


class Several(serializers.ListField):
    """A list whose length is checked before its items are."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            self.fail("not_a_list", input_type=type(data).__name__)
        if self.max_length is not None and len(data) > self.max_length:
            raise serializers.ValidationError(
                f"This is past the limit of {self.max_length} items.", "max_length"
            )
        return super().to_internal_value(data)


class Refs(Several):
    """What to choose of a list of related things. "all" may also be given bare."""

    def __init__(self, max_length: int, **options: Any) -> None:
        help_text = 'The `ref` of each related thing to treat the same way, or `["all"]`.'
        super().__init__(child=Text(), max_length=max_length, help_text=help_text, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        return super().to_internal_value(data.split(",") if isinstance(data, str) else data)
