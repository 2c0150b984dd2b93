"""What a run may spend, and what it has spent."""

from collections import Counter

import msgspec

from dissensus.agents.client import Reply, Request
from dissensus.errors import DissensusError, InputError

_BYTES_PER_TOKEN = 3  # English takes about 4, so a guess errs toward spending less.


class BudgetError(DissensusError):
    """The next call would not fit the budget. The run can be resumed with a larger one."""


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    """`calls` and `tokens` are for the whole run, with what it spent before it was resumed."""

    calls: int = 500
    tokens: int = 2_000_000
    reply_tokens: int = 2048
    concurrency: int = 5

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if type(value) is not int or value < 1:
                raise InputError(f"the budget's {name} must be 1 or more, not {value!r}")


class Call(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A finished call, as it is recorded."""

    model: str
    reply: Reply
    input_tokens: int
    output_tokens: int
    usable: bool = True

    @classmethod
    def of(cls, request: Request, reply: Reply) -> "Call":
        return cls(
            model=request.model,
            reply=Reply(reply.text, reply.finish),
            input_tokens=reply.input_tokens or _guess(request.system + request.user),
            output_tokens=reply.output_tokens or _guess(reply.text),
        )


class Usage(msgspec.Struct, kw_only=True):
    calls: int = 0
    reused: int = 0  # Of the calls, those that were read from the recording and not paid again.
    input_tokens: int = 0
    output_tokens: int = 0
    refused: int = 0
    cut_off: int = 0
    invalid: int = 0
    calls_by_model: Counter[str] = msgspec.field(default_factory=Counter)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, call: Call) -> None:
        self.calls += 1
        self.input_tokens += call.input_tokens
        self.output_tokens += call.output_tokens
        self.refused += call.reply.finish == "refused"
        self.cut_off += call.reply.finish == "cut_off"
        self.invalid += call.reply.finish == "complete" and not call.usable
        self.calls_by_model[call.model] += 1

    def __str__(self) -> str:
        counts = {
            "from the recording": self.reused,
            "refused": self.refused,
            "cut off": self.cut_off,
            "invalid": self.invalid,
        }
        notes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        calls = f"{self.calls:,} call{'s' * (self.calls != 1)}" + f" ({notes})" * bool(notes)
        return f"{calls}, {self.input_tokens:,} tokens in and {self.output_tokens:,} out"


def most_tokens(request: Request) -> int:
    """What to hold back for a call until its true cost is known."""
    return _guess(request.system + request.user) + request.max_tokens


def _guess(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)
