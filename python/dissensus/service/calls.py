"""The library's functions as requests: each struct holds one's arguments, and `run` calls it.

None of them takes the name of a file or of a model.
"""

import math
import os
from itertools import zip_longest
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import asdict

import dissensus as ds
from dissensus.service import limits
from dissensus.service.bodies import Arguments, TooLargeError, decode
from dissensus.text.claims import MOST_PATHS

T = TypeVar("T")
Array = list[float | list[float | list[float]]]
Symbols = list[int | list[int]] | str
Count = Annotated[int, Meta(ge=1)]
Answer = str | bool | int | float | dict[str, Any] | None
Answers = Annotated[list[Answer], Meta(max_length=MOST_PATHS)]
# Left undecoded, for the log readers. They would take a decoded string for a path.
Record = Annotated[msgspec.Raw, Meta(description="A session, in any format that `evaluate` reads.")]


class Result(msgspec.Struct, Generic[T]):
    result: T


class Rows(msgspec.Struct):
    """A row for each session, with the columns of `dissensus evaluate`."""

    rows: list[dict[str, Any]]


class Call(Arguments, frozen=True):
    gives: ClassVar[Any]

    def cost(self) -> int:
        """About how many numbers the result has, where that can be far more than the request."""
        return 0

    def is_quick(self) -> bool:
        """Whether the call may run beside other requests, given that its body is small."""
        return self.cost() <= limits.SMALL_NUMBERS

    def run(self) -> object:
        raise NotImplementedError


class _Comparison(Call, frozen=True, kw_only=True):
    nli: bool = False
    symbolic: bool | None = None

    def panels(self) -> list[Answers]:
        return []

    def is_quick(self) -> bool:
        return not self.nli and sum(len(p) or 1 for p in self.panels()) <= limits.SMALL_RECORDS


class Verify(_Comparison, frozen=True):
    """The claim that a quorum of the answers state, if there is just one."""

    gives = ds.Verdict
    answers: Answers
    question: str | None = None
    quorum: Count | None = None

    def panels(self) -> list[Answers]:
        return [self.answers]

    def run(self) -> object:
        return ds.verify(**asdict(self))


class VerifyBatch(_Comparison, frozen=True):
    """A verdict for each list of answers."""

    gives = Result[list[ds.Verdict]]
    answers: Annotated[list[Answers], Meta(max_length=limits.RECORDS)]
    questions: list[str | None] | None = None
    quorum: Count | None = None

    def panels(self) -> list[Answers]:
        return self.answers

    def run(self) -> object:
        return Result(ds.verify_batch(**asdict(self)))


class Equivalent(_Comparison, frozen=True):
    """Whether two replies give the same answer."""

    gives = Result[bool]
    a: Answer
    b: Answer
    question: str | None = None

    def run(self) -> object:
        return Result(ds.equivalent(**asdict(self)))


class Evaluate(Call, frozen=True):
    """Judge recorded sessions. One that cannot be read gets a row whose status is `error`."""

    gives = Rows
    sessions: Annotated[list[Record], Meta(max_length=limits.RECORDS)]
    profile: ds.Profile | None = None
    nli: bool = False
    protocol: Literal["resonance"] | None = None
    format: str | None = None
    turns: str | None = None
    speaker: str | None = None
    text: str | None = None
    session: str | None = None

    def is_quick(self) -> bool:
        return not (self.nli or self.protocol) and len(self.sessions) <= limits.SMALL_RECORDS

    def run(self) -> object:
        arguments = asdict(self)
        return Rows(ds.evaluate(iter(arguments.pop("sessions")), **arguments).to_pylist())


class _Kernel(Call, frozen=True):
    gives = Result[float | list[float | list[float | list[float | None] | None] | None] | None]
    kernel: ClassVar[str]

    def run(self) -> object:
        return _numbers(getattr(ds, self.kernel)(**asdict(self)))


class Cosine(_Kernel, frozen=True):
    """The cosine of each pair of rows. Leading axes broadcast."""

    kernel = "cosine"
    a: Array
    b: Array

    def cost(self) -> int:
        return _broadcast_rows(self.a, self.b)


class CosineMatrix(_Kernel, frozen=True):
    """The cosine of every row of `a` with every row of `b`."""

    kernel = "cosine_matrix"
    a: list[list[float]]
    b: list[list[float]]

    def cost(self) -> int:
        return len(self.a) * len(self.b)


class Disagreement(_Kernel, frozen=True):
    """Bits of disagreement among two or more positions."""

    kernel = "disagreement"
    positions: Annotated[list[Array], Meta(min_length=2, max_length=MOST_PATHS)]

    def cost(self) -> int:
        return _broadcast_rows(*self.positions)

    def run(self) -> object:
        return _numbers(ds.disagreement(*self.positions))


class Project(_Kernel, frozen=True):
    """The nearest direction with at least `min_cosine` to the centre, at the same length."""

    kernel = "project"
    x: Array
    center: Array
    min_cosine: float = 0.6

    def cost(self) -> int:
        return _broadcast_rows(self.x, self.center) * _shape(self.x)[-1]


class Entropy(_Kernel, frozen=True):
    """Shannon bits along the last axis."""

    kernel = "entropy"
    weights: Array


class SoftmaxEntropy(_Kernel, frozen=True):
    """Shannon bits of the softmax along the last axis."""

    kernel = "softmax_entropy"
    logits: Array


class Symbolize(_Kernel, frozen=True):
    """An idea symbol for each vector, numbered from 0 in each session."""

    kernel = "symbolize"
    vectors: Array
    threshold: float = 0.85
    offsets: list[int] | None = None


class Lz76(_Kernel, frozen=True):
    """The Lempel-Ziv phrase count along the last axis."""

    kernel = "lz76"
    symbols: Symbols


class RollingLz76(_Kernel, frozen=True):
    """The phrase count of the window that ends at each step."""

    kernel = "rolling_lz76"
    symbols: Symbols
    window: Count = 64
    step: Count = 1
    offsets: list[int] | None = None

    def is_quick(self) -> bool:
        return self.window <= 64  # Longer windows are each parsed whole.


class Encode(_Kernel, frozen=True):
    """A unit vector of 256 components for each text."""

    kernel = "encode"
    texts: list[str]

    def cost(self) -> int:
        return 256 * len(self.texts)


CALLS: dict[str, type[Call]] = {
    "verify": Verify,
    "verify_batch": VerifyBatch,
    "equivalent": Equivalent,
    "evaluate": Evaluate,
    **{call.kernel: call for call in _Kernel.__subclasses__()},
}


def parse(name: str, body: bytes | bytearray) -> Call:
    call: Call = decode(body, CALLS[name])
    if (cost := call.cost()) > limits.RESULT_NUMBERS:
        raise TooLargeError(
            f"the result would have {cost:,} numbers; the limit is {limits.RESULT_NUMBERS:,}"
        )
    return call


def answer(call: Call) -> bytes:
    return msgspec.json.encode(call.run())


def answer_in_worker(name: str, body: bytearray) -> bytes:
    os.setpriority(os.PRIO_PROCESS, 0, 10)  # Small requests come first.
    return answer(parse(name, body))


def _numbers(result: Any) -> Result[Any]:
    return Result(np.asarray(result).tolist())  # JSON has null for NaN.


def _shape(array: object) -> list[int]:
    """Going by the first rows. The kernel refuses the array if the others differ."""
    return [len(array), *(_shape(array[0]) if array else [])] if isinstance(array, list) else []


def _broadcast_rows(*arrays: Array) -> int:
    axes = zip_longest(*(reversed(_shape(array)[:-1]) for array in arrays), fillvalue=1)
    return math.prod(map(max, axes))
