"""What people and agents say in a decision. The limits here are also the JSON schemas' limits."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from dissensus.errors import InputError
from dissensus.protocols.hardening.rules import Tier
from dissensus.protocols.hardening.statement import Consequence, Why
from dissensus.protocols.hardening.workflow import Action

T = TypeVar("T")

Text = Annotated[str, Meta(pattern=r"\S", max_length=20_000)]
Prose = Annotated[str, Meta(max_length=1_000_000)]
Name = Annotated[str, Meta(pattern=r"[^\W_]", max_length=200)]
Score = Annotated[int, Meta(ge=0, le=100)]
Texts = Annotated[tuple[Text, ...], Meta(max_length=100)]
Grounding = Literal["verified", "inferred", "pattern-match"]

_CAUSES = {
    r"Expected `str` matching regex .*": "is blank",
    r"Expected `str` of length <= (\d+)": r"has more than \1 characters",
    r"Expected `array` of length >= (\d+)": r"must list at least \1",
    r"Expected `array` of length <= (\d+)": r"must list at most \1",
    r"Expected `\w+` >= (.*)": r"must be at least \1",
    r"Expected `\w+` <= (.*)": r"must be at most \1",
    r"Expected (`.*`), got (`.*`)": r"must be \1, not \2",
    r"Object missing required (.*)": r"lacks the \1",
    r"Object contains (unknown .*)": r"has an \1",
    r"Invalid (?:enum )?value (.*)": r"cannot be \1",
}


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt field is an error: "domian" must not lower a floor in silence."""


def checked(value: object, kind: type[T] | Any, what: str) -> T:
    """`value`, which may be plain data, as a `kind`. Constructors check nothing; decoding does."""
    try:
        result: T = msgspec.json.decode(msgspec.json.encode(value), type=kind)
    except (msgspec.MsgspecError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} is not valid: {_in_plain_words(str(error))}") from None
    return result


def _in_plain_words(message: str) -> str:
    """People fill in these records by hand, and a model is told what to mend."""
    cause, _, path = message.partition(" - at `$")
    place = path.removeprefix(".").removesuffix("`")
    for pattern, words in _CAUSES.items():
        if found := re.fullmatch(pattern, cause):
            return f"{place or 'it'} {found.expand(words)}"
    return f"{place}: {cause}" if place else cause


class Role(Record, frozen=True):
    """A seat at the table. `model` names what sits in it, for the parity check."""

    name: Name
    mandate: Prose = ""
    produces: Texts = ()
    consumes: Texts = ()
    model: str = ""


class Disclosure(Record, frozen=True):
    """Where the proposer thinks that the proposal is weakest."""

    weakest_assumptions: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=3)]
    invalidation_conditions: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=2)]
    key_vulnerability: Text


class Proposal(Record, frozen=True):
    """R0 halts it if `scope`, `current_state`, `goal_state` or `stakes` is blank.

    The first agent is the proposer unless `proposer` names someone. Without a `disclosure`, the
    decision asks the proposer for one.
    """

    problem: Text
    current_state: Prose = ""
    goal_state: Prose = ""
    scope: Prose = ""
    stakes: Prose = ""
    domain: str = "general"
    details: Prose = ""
    proposer: Name | None = None
    disclosure: Disclosure | None = None
    tiers: dict[str, Tier] = {}

    def texts(self) -> dict[str, str]:
        """All of its free text, in any of which there may be code, by where it stands."""
        fields = ("problem", "current_state", "goal_state", "scope", "stakes", "details")
        texts = {field: getattr(self, field) for field in fields}
        if told := self.disclosure:
            for field in ("weakest_assumptions", "invalidation_conditions"):
                texts |= {f"{field}[{n}]": text for n, text in enumerate(getattr(told, field))}
            texts["key_vulnerability"] = told.key_vulnerability
        return texts

    def reads_like(self, other: "Proposal") -> bool:
        mine, theirs = (" ".join(proposal.texts().values()).split() for proposal in (self, other))
        return mine == theirs


class Attack(Record, frozen=True):
    """`attacks[i]` answers the disclosure's assumption i. Findings stay open until reviewed."""

    attacks: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=3)]
    score: Score
    vulnerabilities: Texts = ()
    blind_spots: Texts = ()


class Claim(Record, frozen=True):
    """`refs` are ids of evidence if it is verified, and of claims if it is inferred.

    Another agent's claim is cited as "agent/id".
    """

    text: Text
    grounding: Grounding = "pattern-match"
    refs: Texts = ()
    id: str = ""
    uncertainty: Texts = ()


Claims = Annotated[tuple[Claim, ...], Meta(min_length=1, max_length=100)]


class Expansion(Record, frozen=True):
    """The six steps that open a problem up. The gravest edge case comes first."""

    reframe: Claim
    constraints: Claims
    alternatives: Annotated[tuple[Claim, ...], Meta(min_length=3, max_length=100)]
    assumptions: Claims
    edge_cases: Claims
    analogy: Claim


class Commitment(Record, frozen=True):
    """One short sentence, which `verify` compares with the other agents' sentences."""

    recommendation: Text
    confidence: Annotated[float, Meta(ge=0, le=1)]


class Compression(Record, frozen=True):
    """The three steps that close it again, then what the agent adds to the outcome."""

    integrate: Claim
    commit: Commitment
    falsifiability: Text
    whys: Annotated[tuple[Why, ...], Meta(max_length=100)] = ()
    consequences: Annotated[tuple[Consequence, ...], Meta(max_length=100)] = ()
    actions: Annotated[tuple[Action, ...], Meta(max_length=100)] = ()
    bullets_used: Texts = ()  # Ids in its playbook, which the validator's verdict will rate.
    lessons: Texts = ()  # Added to its playbook if the decision locks.

    @property
    def product(self) -> str:
        """What the agents and steps that consume its topics are given."""
        return f"{self.commit.recommendation}\n{self.integrate.text}"


class Validation(Record, frozen=True):
    """For a REJECT, `reason` says what would change the verdict."""

    verdict: Literal["CONFIRM", "REJECT"]
    reason: Text
