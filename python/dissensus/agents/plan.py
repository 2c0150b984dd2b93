"""What is common to the four protocols' settings and results."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

import msgspec

from dissensus.agents.driver import Driver
from dissensus.errors import InputError
from dissensus.store.ledger import Ledger

MOST_CHARACTERS = 200_000  # Of a problem, which goes into every call.
_HOMES = {
    "verify": "agon",
    "synthesis": "synthesis",
    "brainstorm": "brainstorm",
    "harden": "hardening",
}


class Result(Protocol):
    @property
    def status(self) -> str: ...

    @property
    def is_paused(self) -> bool: ...

    def explain(self) -> str: ...


class Plan(msgspec.Struct, frozen=True, tag_field="protocol", tag=str.lower):
    """A problem and a protocol's settings. `models` gives some roles another model than `model`."""

    STATUSES: ClassVar[tuple[str, ...]]

    problem: str
    model: str
    models: Mapping[str, str] = {}

    def __post_init__(self) -> None:
        # What could not be read back from the recording is refused before anything is paid.
        for field in msgspec.structs.fields(self):
            try:
                msgspec.convert(as_json(getattr(self, field.name)), field.type)
            except msgspec.ValidationError as error:
                raise InputError(f"{field.name} is not valid: {error}") from None
        if not self.problem.strip():
            raise InputError("the problem is blank")
        if len(self.problem) > MOST_CHARACTERS:
            raise InputError(f"the problem may have at most {MOST_CHARACTERS:,} characters")
        if not all(model.strip() for model in (self.model, *self.models.values())):
            raise InputError("a model's name is blank")
        known = set(map(_plain, self.roles()))
        if strangers := [role for role in self.models if _plain(role) not in known]:
            raise InputError(f"{strangers[0]!r} is not a role; they are {', '.join(self.roles())}")
        if len(set(map(_plain, self.models))) < len(self.models):
            raise InputError(f"a role is named twice among {', '.join(self.models)}")

    def model_of(self, role: str) -> str:
        return self._named_for(role) or self.model

    def roles(self) -> tuple[str, ...]:
        raise NotImplementedError

    def play(self, driver: Driver, ledger: Ledger) -> Result:
        """Take the protocol to its end. All that could differ next time goes through `driver`."""
        raise NotImplementedError

    def _named_for(self, role: str) -> str | None:
        return next((m for r, m in self.models.items() if _plain(r) == _plain(role)), None)


def plan_type(protocol: object) -> type[Plan]:
    """Each loads on first use: verification should not wait for Numba, which two others need."""
    if not isinstance(protocol, str) or protocol not in _HOMES:
        raise InputError(f"there is no protocol {protocol!r}")
    kind: type[Plan] = resolve_name(f"dissensus.agents.{_HOMES[protocol]}:{protocol.title()}")
    return kind


def as_json(value: object) -> Any:
    """The value as it will be read back. A caller's function is written as its name."""
    try:
        text = msgspec.json.encode(
            value, enc_hook=lambda f: getattr(f, "__name__", type(f).__name__)
        )
    except UnicodeEncodeError as error:
        raise InputError(f"some text is not valid Unicode: {error}") from None
    return msgspec.json.decode(text)


def _plain(role: str) -> str:
    return role.casefold().replace(" ", "_").replace("-", "_")


def one_line(text: str, most: int = 600) -> str:
    """A model's words, so that they cannot pose as another line of a result."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 3]}..."
