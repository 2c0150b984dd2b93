"""The form of each reply in a brainstorm: the moves that count now, on what the agent can see.

Numbers are listed in the schema, so a server that enforces it cannot name a missing idea.
"""

from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec

from dissensus.agents.prompts import about
from dissensus.protocols.resonance import Request

_Field = tuple[str, Any] | tuple[str, Any, Any]
_CARD = ("mechanism", "basis", "cost", "falsifier", "first_experiment", "lineage")
_FEW = 3  # Every agent reads what each of the seven said, so a prompt grows seven times as fast.


def reply_form(request: Request) -> type[msgspec.Struct]:
    """Its fields are some of those of the protocol's `Reply`."""
    seen = (_numbers(request, noun) for noun in ("idea", "question", "dead idea", "pair", "route"))
    is_falsifier = request.role == "falsifier"
    return _reply_form(tuple(request.moves), tuple(seen), request.after_silence, is_falsifier)


@lru_cache(maxsize=32)  # Most who speak in one exchange have the same form.
def _reply_form(
    allowed: tuple[str, ...], seen: tuple[Any, ...], after_silence: bool, is_falsifier: bool
) -> type[msgspec.Struct]:
    idea, question, dead, pair, route = seen
    text: _Field = ("text", str)

    proposal = [text]
    if idea:
        proposal.append(_listed("builds_on", idea, "numbers of ideas; empty if it stands alone"))
    if question:
        proposal.append(_optional("sparked_by", question, "the question that led to it"))
    if after_silence:
        proposal.append(_flag("carried", "whether it restates your private note"))
    card: list[_Field] = [(name, str) for name in _CARD]
    if idea:
        card.append(_optional("idea", idea, "its number; null for your first idea above"))
    fatal = [_flag("fatal", "whether it kills the idea")] * is_falsifier

    moves: dict[str, _Field] = {
        "ideas": _listed("ideas", _form("Idea", *proposal), "a sentence or two each", _FEW),
        "question": _optional("question", str, "a question from another field"),
        "cards": _listed("cards", _form("Card", *card), "only for an idea that is ready", _FEW),
        "converge": _flag("converge", "whether the group should now choose among its ideas"),
        "vote": ("vote", Literal["accept", "modify", "reject"]),
    }
    if idea:
        fork = _form("Fork", ("assumption", str), ("if_true", idea), ("if_false", idea))
        moves |= {
            "attacks": _listed(
                "attacks", _form("Attack", ("idea", idea), text, *fatal), "if any", _FEW
            ),
            "prefers": _listed("prefers", idea, "the better idea of each match"),
            "forks": _listed("forks", fork, "the Falsifier's idea and another's; often none", 1),
        }
    if question:
        moves["answers"] = _listed(
            "answers", _form("Answer", ("question", question), text), "to questions"
        )
    if dead:
        moves["salvage"] = _listed(
            "salvage", _form("Salvage", ("idea", dead), text), "from dead ideas"
        )
    if pair:
        ruling = _form("Ruling", ("pair", pair), ("holds", bool), ("evidence", str))
        moves["rulings"] = _listed("rulings", ruling, "only on an assumption that you can test")
    if route:
        moves["vetoes"] = _listed("vetoes", route, "numbers of routes")
    remark = [] if "ideas" in allowed else [("text", Annotated[str, about("briefly")], "")]
    return _form("Reply", *remark, *[moves[move] for move in allowed if move in moves])


def _numbers(request: Request, noun: str) -> Any:
    """The type of the numbers of such things, or None if the agent sees none."""
    seen = {item.number for item in request.sees if item.kind.endswith(noun)} - {None}
    return Literal[tuple(sorted(seen))] if seen else None  # type: ignore[type-var]


def _form(name: str, *fields: _Field) -> type[msgspec.Struct]:
    return msgspec.defstruct(name, fields, kw_only=True)


def _listed(name: str, kind: Any, meaning: str, most: int = 32) -> _Field:
    return name, Annotated[list[kind], msgspec.Meta(description=meaning, max_length=most)], []


def _optional(name: str, kind: Any, meaning: str) -> _Field:
    return name, Annotated[kind | None, about(meaning)], None


def _flag(name: str, meaning: str) -> _Field:
    return name, Annotated[bool, about(meaning)], False
