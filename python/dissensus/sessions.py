"""A recorded session and its turns."""

from typing import Annotated, Literal

import msgspec

Kind = Literal["message", "tool_call", "tool_result", "prompt"]
RoundNumber = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]  # It must fit a column.


class Turn(msgspec.Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """One thing said or done. It needs `text`, `embedding` or both."""

    speaker: str = ""
    text: str | None = None
    kind: Kind = "message"
    round: RoundNumber | None = None
    answer: str | None = None
    confidence: float | None = None
    embedding: list[float] | None = None


class Session(msgspec.Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """The turns of one run, in order."""

    id: str | None = None
    task: str | None = None
    turns: list[Turn]
