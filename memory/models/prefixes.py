"""Keys for finding a name by how it begins. They need only B-trees, so no PostgreSQL extension."""

from django.db.models import Func, Value
from django.db.models.functions import Collate, Lower


def whole(field: str | Value) -> Collate:
    # In the C collation, all that begins with the same letters lies together.
    return Collate(Lower(field), "C")


def last_word(field: str) -> Collate:
    """The surname of "Anna Berg", and the number of "user-4711"."""
    return Collate(Func(Lower(field), Value("^.*[ _:/|-]"), Value(""), function="regexp_replace"), "C")
