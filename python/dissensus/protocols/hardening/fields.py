"""Checks for the fields of records that callers build, which msgspec checks only when decoding."""

from collections.abc import Iterable
from typing import TypeVar

from dissensus.errors import InputError

MAX_CHARACTERS = 1_000_000

T = TypeVar("T")


def check_text(name: str, value: object, *, required: bool = False) -> None:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    if required and not value.strip():
        raise InputError(f"{name} is empty")
    if len(value) > MAX_CHARACTERS:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {MAX_CHARACTERS:,}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} is not valid Unicode at character {error.start}") from None


def as_tuple(name: str, values: Iterable[T], kind: type) -> tuple[T, ...]:
    """A lone string is refused, or it would be taken for a list of its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {type(values).__name__}")
    items = tuple(values)
    for index, item in enumerate(items):
        if kind is str:
            check_text(f"{name}[{index}]", item, required=True)
        elif not isinstance(item, kind):
            raise InputError(f"{name}[{index}] is {type(item).__name__}, not {kind.__name__}")
    return items
