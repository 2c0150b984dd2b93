"""What a reader is told, and what it hands back."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import msgspec

from dissensus.errors import InputError
from dissensus.sessions import Session

Format = Literal[
    "dissensus",
    "openai",
    "anthropic",
    "autogen",
    "ag2",
    "langchain",
    "crewai",
    "sharegpt",
    "inspect",
    "otel",
    "csv",
    "parquet",
]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where things are in a log that does not explain itself. Fields are dotted paths."""

    format: str | None = None
    turns: str | None = None
    speaker: str | None = None
    text: str | None = None
    session: str | None = None
    label: str | None = None  # Read into `Entry.label`. No label is read unless it is named here.

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in get_args(Format):
            raise InputError(
                f"unknown format {self.format!r}: choose from {', '.join(get_args(Format))}"
            )


class Entry(msgspec.Struct, gc=False):
    """One session of a log, or the reason why there is none in its place."""

    source: str  # File and line.
    session: Session  # Has an id. It has no turns if `error` is set.
    error: str | None = None
    hint: str | None = None  # Why a sound log holds no content.
    label: Any = None
    size: int = 0  # Roughly its bytes, for batching.


def failed(source: str, cause: object, id: str | None = None) -> Entry:
    return Entry(source, Session(id=id or source, turns=[]), error=f"{source}: {cause}")


def empty(source: str, hint: str, id: str | None = None) -> Entry:
    return Entry(source, Session(id=id or source, turns=[]), hint=hint)
