"""What a decision comes to: its Statement and Workflow, as Markdown, JSON or YAML."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

import msgspec

from dissensus.protocols.hardening.fields import as_tuple, check_text
from dissensus.protocols.hardening.statement import WHYS, Contribution, Quote, Statement, compose
from dissensus.protocols.hardening.workflow import Action, Step, Workflow, plan

VERSION = 1

# Control characters and direction marks, with which text could drive a terminal or reorder a line.
_UNPRINTABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
)
_MARKUP = re.compile(
    r"""[\\`*\[\]<>|~\#]
    | &(?=[\w\#]) | \$(?!\d)                  # Entities and mathematics, but not "$4M".
    | (?<![^\W_])_ | _(?![^\W_])              # Inside a word, an underscore is plain.
    | :(?=//) | (?<=www)\. | @                # Bare addresses become links.
    | ^[-+=]""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """`state` is the decision's when this was made. Before the lock, the outcome is a draft."""

    state: str
    statement: Statement
    workflow: Workflow
    recording: str = ""  # What a recording says of itself, if the agents were one.

    def to_json(self) -> str:
        return _escaped(json.dumps(self._document(), indent=2, ensure_ascii=False)) + "\n"

    def to_yaml(self) -> str:
        """All text is quoted, since YAML readers disagree on what `no` or `1e3` means."""
        import yaml

        class Dumper(yaml.SafeDumper):
            def represent_scalar(
                self, tag: str, value: str, style: str | None = None
            ) -> yaml.ScalarNode:
                is_text = tag.endswith(":str") and value not in _FIELDS
                return super().represent_scalar(tag, value, '"' if is_text else None)

        text = yaml.dump(
            self._document(), Dumper=Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize
        )
        return _escaped(text)

    def to_markdown(self) -> str:
        statement = self.statement
        state = f"State: {_text(self.state)}."
        if self.state == "CONVERGED":
            state += " The decision was locked, and its workflow has run."
        elif self.state != "LOCKED":
            state += " This is a draft: the decision is not locked, and its workflow cannot run."
        if self.recording:
            state += f" This is a recording. {_text(self.recording)}"
        if statement.recommendation is None:
            recommendation = "The agents have not agreed."
        else:
            agreed = _names(statement.supporters)
            recommendation = f"{_text(statement.recommendation)}\n\nAgreed by: {agreed}."
        whys = _quotes(statement.whys, numbered=True)
        if 0 < len(statement.whys) < WHYS:
            whys += f"\n\nThe agents gave {len(statement.whys)} of {WHYS}."
        blocks = [
            *("# Statement", state),
            *("## Entry point", _text(statement.entry_point)),
            *("## Recommendation", recommendation),
            *("## Tension", _quotes(statement.tension)),
            *("## Five whys", whys),
            *("## Consequences", _quotes(statement.consequences)),
            *("# Workflow", _table(self.workflow)),
        ]
        return "\n\n".join(blocks) + "\n"

    def _document(self) -> dict[str, object]:
        # By way of JSON, or YAML would write an anchor for each tuple that it meets twice.
        return {"version": VERSION, **msgspec.json.decode(msgspec.json.encode(self))}


_FIELDS = {"version"}.union(
    *(record.__struct_fields__ for record in (Outcome, Statement, Quote, Workflow, Step))
)


def synthesize(
    problem: str,
    contributions: Iterable[Contribution],
    *,
    claim: str | None,
    state: str,
    vulnerability: str = "",
    given: Iterable[str] = (),
    recording: str = "",
) -> Outcome:
    """Select and order what the agents said. Nothing is added to it.

    `claim` is what they agreed on, if anything. `given` names inputs that a run will bring.
    """
    check_text("the problem", problem, required=True)
    check_text("the vulnerability", vulnerability)
    said = as_tuple("contributions", contributions, Contribution)
    at_hand: dict[str, str | None] = dict.fromkeys(as_tuple("given", given, str))
    for c in sorted(said, key=lambda c: c.dissents):
        for name in c.produces:
            if at_hand.get(name) is None:
                at_hand[name] = c.product or c.recommendation
    workflow = plan(_adopted(said, at_hand), at_hand)
    return Outcome(str(state), compose(problem, said, claim, vulnerability), workflow, recording)


def _adopted(said: Sequence[Contribution], at_hand: Iterable[str]) -> list[tuple[str, Action]]:
    """A dissenter's steps serve another plan. Only those that the agreed steps need are taken."""
    adopted = [(c.agent, action) for c in said if not c.dissents for action in c.actions]
    made = {*at_hand, *(name for _, action in adopted for name in action.outputs)}
    spare = {n: (c.agent, a) for c in said if c.dissents for a in c.actions for n in a.outputs}
    for _, action in adopted:  # It grows on the way.
        for name in action.inputs:
            if name not in made and name in spare:
                adopted.append(spare[name])
                made.update(spare[name][1].outputs)
    return adopted


def _escaped(document: str) -> str:
    """JSON and YAML spell a character the same way between double quotes."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def _text(text: str) -> str:
    """One line that Markdown shows as written, wherever it stands."""
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(_text, names))


def _quotes(quotes: Sequence[Quote], *, numbered: bool = False) -> str:
    lines = []
    for number, quote in enumerate(quotes, 1):
        marker, joint = (f"{number}.", " →") if numbered else ("-", ":")
        speaker = f" ({_text(quote.agent)})" if quote.agent else ""
        lines.append(f"{marker} {_text(quote.label)}{joint} {_text(quote.text)}{speaker}")
    return "\n".join(lines) or "The agents gave none."


def _table(workflow: Workflow) -> str:
    if not workflow.steps:
        return "The agents proposed no steps."
    rows = [
        ["Step", "Type", "Owner", "Description", "Inputs", "Outputs", "Depends on"],
        ["---"] * 7,
    ]
    for step in workflow.steps:
        texts = map(_text, (step.id, step.type, step.owner, step.description))
        rows.append([*texts, *map(_names, (step.inputs, step.outputs, step.depends_on))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
