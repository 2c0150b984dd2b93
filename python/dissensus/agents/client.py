"""What the protocols need from a language model. Anything with `complete` will do."""

from typing import Annotated, Any, Literal, Protocol

import msgspec

from dissensus.errors import DissensusError

Tokens = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class EndpointError(DissensusError):
    """The model could not be asked. That says nothing about the problem, so it is no verdict."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """One call. It stands alone: no conversation is carried from one to the next."""

    role: str
    model: str
    system: str  # Instructions, which never hold a model's words.
    user: str  # The problem, what others wrote as quoted JSON, and what to do.
    schema: dict[str, Any]  # A JSON Schema of the reply, in the strict subset.
    max_tokens: int


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    """Tokens that are left as None are estimated from the length of the text."""

    text: str
    finish: Literal["complete", "cut_off", "refused"] = "complete"
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None


class Client(Protocol):
    """Several threads call it at once. An exception stops the run, which can then be resumed."""

    def complete(self, request: Request, /) -> Reply: ...
