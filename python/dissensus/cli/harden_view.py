"""How `dissensus harden` prints a decision."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from dissensus.cli.terminal import heading, say
from dissensus.protocols.hardening import ContextEntry, Decision, Opened, Reframed
from dissensus.protocols.hardening.packets import one_line
from dissensus.protocols.hardening.rules import foundation_floor

_OUTPUT_LINES = 20
_NEXT = {
    "disclosure": "have the proposer fill in the packet, then: dissensus harden receive {id} FILE",
    "attack": "have an adversary fill in the packet, then: dissensus harden receive {id} FILE",
    "contribution": "have {speaker} fill in the packet, then: dissensus harden receive {id} FILE",
    "echo": "have the partner echo the packet, then: dissensus harden receive {id} FILE",
    "validation": "dissensus harden validate {id} --step {step} --by NAME --confirm|--reject WHY",
    "review": "dissensus harden review {id} --step {step} --by NAME --reason TEXT --close NUMBER",
    "reframing": "dissensus harden resume {id} --proposal FILE",
    "workflow": "dissensus harden show {id} --outcome markdown",
}


def report(
    decision: Decision,
    related: Iterable[ContextEntry] = (),
    *,
    agents: bool = True,
    history: bool = False,
    claims: bool = False,
    packet: Path | None = None,
) -> None:
    say(f"{decision.id}: {decision.state} at step {decision.step}")
    say(f"  {one_line(decision.proposal.problem)}")
    say(f"  {one_line(decision.reason)}")
    if decision.recording:
        say(f"  This is a recording. {one_line(decision.recording)}")
    sections = {
        "Output of the code": _output(decision),
        "Foundation": _foundation(decision) if history else (),
        "Agents": _agents(decision, claims) if agents else (),
        "Open findings": (f"{f.number}. {f.kind}: {f.text}" for f in decision.open_findings),
        "Closed findings": _closed(decision) if history else (),
        "Related decisions": (f"{entry.decision}: {entry.text}" for entry in related),
        "History": _history(decision) if history else (),
    }
    for title, section in sections.items():
        if lines := list(section):
            heading(f"\n{title}")
            for line in lines:
                indent = len(line) - len(line.lstrip(" "))
                say(f"  {' ' * indent}{one_line(line)}")
    if decision.state == "HALT":
        typer.echo()
        say(
            "Next: mend the proposal and start it under a new id; see dissensus harden start --help"
        )
    if decision.needs:
        typer.echo()
        if packet:
            say(f"Wrote {packet}")
        speaker = decision.speaker.name if decision.speaker else ""
        say(
            "Next: "
            + _NEXT[decision.needs].format(id=decision.id, step=decision.step, speaker=speaker)
        )


def as_record(decision: Decision) -> dict[str, object]:
    names = "id state step phase round needs reason recording proposal gate disclosure attack"
    names += " parity score claim packet turns verdicts findings guard"
    record = {name: getattr(decision, name) for name in names.split()}
    history = [{"move": s.move, "state": s.state, "reason": s.reason} for s in decision.history]
    supporters = [turn.agent for turn in decision.supporters]
    return record | {"supporters": supporters, "history": history}


def _output(decision: Decision) -> Iterator[str]:
    if isinstance(last := decision.history[-1].event, Opened | Reframed):
        for finding in last.screening.findings:
            if not finding.passed:
                yield from finding.output.splitlines()[-_OUTPUT_LINES:]


def _foundation(decision: Decision) -> Iterator[str]:
    if decision.disclosure and decision.attack and decision.parity:
        domain = decision.proposal.domain
        yield f"score {decision.score}; the floor for {domain} is {foundation_floor(domain)}"
        yield f"parity {decision.parity.delta}. {decision.parity.advisory or ''}"
        assumptions = decision.disclosure.weakest_assumptions
        for assumption, attack in zip(assumptions, decision.attack.attacks, strict=True):
            yield f"assumes: {assumption}"
            yield f"  attack: {attack}"


def _agents(decision: Decision, claims: bool) -> Iterator[str]:
    for turn in decision.latest:
        yield f"{turn.agent}: {turn.recommendation or f'no recommendation ({turn.failure})'}"
        if turn.claims:
            yield f"  {turn.tally}"
        for checked in turn.claims:
            if checked.downgrade:
                yield f"  downgraded, as {checked.downgrade}: {checked.claim.text}"
            elif claims:
                refs = "".join(f" [{ref}]" for ref in checked.claim.refs)
                yield f"  {checked.step}, {checked.grounding}{refs}: {checked.claim.text}"
        for mode in turn.failure_modes:
            yield f"  {mode.kind}: {mode.reason}"


def _closed(decision: Decision) -> Iterator[str]:
    for finding in decision.findings:
        if finding.closed:
            yield f"{finding.number}. {finding.kind}: {finding.text}"
            yield f"  {finding.closed}"


def _history(decision: Decision) -> Iterator[str]:
    for number, step in enumerate(decision.history, 1):
        yield f"{number}. {step.state}: {step.reason}"
