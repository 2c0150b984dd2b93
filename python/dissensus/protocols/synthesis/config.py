"""The protocol's constants."""

import math

import msgspec
import numpy as np
from msgspec.structs import force_setattr

from dissensus.errors import InputError

OPEN, CONVERGED, FORCED, DEADLOCK, HOLLOW = range(5)  # The verdicts on a round.
MAX_ENTROPY = math.log2(3)
MAX_ROUNDS = 100
MAX_TEXT = 100_000
NEUTRAL = 0.5  # The reputation of an agent with no record.


class Frozen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every event, record and setting here."""

    def _check(self, name: str, low: float, high: float, *, whole: bool = False) -> None:
        """Also makes the field a plain Python number, which can be saved."""
        check_range(name, value := getattr(self, name), low, high, whole=whole)
        force_setattr(self, name, int(value) if whole else float(value))


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    kind = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:
        number = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {number} from {low:g} to {high:g}, not {value!r}")


def check_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {kind.__name__}(...), not {value!r:.60}")


def check_text(name: str, value: object) -> None:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be text that is not blank, not {value!r:.60}")
    if len(value) > MAX_TEXT:
        raise InputError(f"{name} is longer than the limit of {MAX_TEXT:,} characters")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} is not valid Unicode at character {error.start}") from None


class Thresholds(Frozen, frozen=True, kw_only=True):
    """The limits that depend on where vectors come from. The defaults suit soul vectors."""

    cone: float = 0.6  # The least cosine with the centre that the constitution allows.
    realign: float = 0.7  # The cosine to which a consensus outside the cone is brought back.
    stability: float = 0.1  # A round is calm if it moves the position by less cosine distance.
    deadlock: float = 0.85  # Bits of disagreement above which a witness is called.
    hollow: float = 0.85  # An opposition with a higher cosine to the proposal is none.

    def __post_init__(self) -> None:
        self._check("cone", -1, 1)
        self._check("realign", self.cone, 1)
        self._check("stability", 0, 2)
        self._check("deadlock", 0, 2)
        self._check("hollow", -1, 1)


class Config(Frozen, frozen=True, kw_only=True):
    """Without `thresholds`, a session takes those of its constitution."""

    thresholds: Thresholds | None = None
    max_rounds: int = 7
    window: int = 3  # Calm rounds in a row that make a convergence.
    step_bound: float = 0.3  # In each dimension, as a share of the root-mean-square component.
    timeout: float = 1800  # Seconds that the agents may take before a witness is called.

    location_value: int = 1000  # The nutrients that a task of importance 1 burns.
    half_life: float = 10  # In tasks, of a task's weight in a role's reputation.
    # Whole percentages, so that amounts stay exact.
    stake: int = 30  # Of the burn, from the proposer and from the opposer.
    fee: int = 5  # Of the pot.
    dividend: int = 50  # Of what the fee leaves. The rest pays for labour.
    labour: tuple[int, int, int, int] = (30, 30, 25, 15)  # The three roles, then the referee.

    def __post_init__(self) -> None:
        if self.thresholds is not None:
            check_type("thresholds", self.thresholds, Thresholds)
        self._check("max_rounds", 1, MAX_ROUNDS, whole=True)
        self._check("window", 1, MAX_ROUNDS, whole=True)
        self._check("step_bound", 0, 0.99)  # At 1 a step could leave nothing.
        self._check("timeout", 0, 1e9)
        self._check("location_value", 0, 1e9, whole=True)
        self._check("half_life", 0.01, 1e9)
        self._check("stake", 0, 50, whole=True)
        self._check("fee", 0, 100, whole=True)
        self._check("dividend", 0, 100, whole=True)
        shares = self.labour if isinstance(self.labour, tuple | list) else ()
        for share in shares:
            check_range("each share of labour", share, 0, 100, whole=True)
        if len(shares) != 4 or sum(shares) != 100:
            raise InputError(f"labour must be four shares that add up to 100, not {self.labour}")
        force_setattr(self, "labour", tuple(map(int, self.labour)))


DEFAULTS = Config()
