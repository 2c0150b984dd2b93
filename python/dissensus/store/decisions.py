"""Decisions that last: the hardening machine, with each of its steps in the ledger."""

import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from dissensus.errors import ConflictError, InputError, NotFoundError
from dissensus.protocols.hardening import events
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.decision import Decision, Step
from dissensus.protocols.hardening.events import Event, event_name
from dissensus.protocols.hardening.fields import as_tuple
from dissensus.protocols.hardening.machine import VERSION, advance, replay
from dissensus.protocols.hardening.mesh import claims_of
from dissensus.protocols.hardening.orchestrator import Brief, Panel
from dissensus.protocols.hardening.playbooks import Add, Delta, Increment
from dissensus.protocols.hardening.records import Proposal, Role, checked
from dissensus.protocols.hardening.rules import State
from dissensus.protocols.hardening.screening import Runner, screen
from dissensus.protocols.hardening.workflow import Done, Handler
from dissensus.store.context import StoredContext
from dissensus.store.decision_entries import FAMILY, Listing, Stored, Summary
from dissensus.store.ledger import Ledger, LedgerError
from dissensus.store.playbooks import StoredPlaybook
from dissensus.store.workflow_runs import WorkflowRun

_REMEMBERED = 64
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")  # Ids name files, and parts of URLs.


class Decisions:
    """The decisions in one ledger. Threads may share it, and each process opens its own.

    `runner` runs the code in a proposal, as `dissensus.sandbox.Sandbox()` does. Without one, a
    proposal that holds code halts.
    """

    def __init__(
        self, ledger: Ledger, runner: Runner | None = None, context: StoredContext | None = None
    ) -> None:
        self.ledger = ledger
        self.context = StoredContext(ledger) if context is None else context
        self._runner = runner
        self._playbook = lru_cache(_REMEMBERED)(partial(StoredPlaybook, ledger))
        self._recent: dict[str, Decision] = {}  # By the signature of its last entry.
        self._listing = Listing(ledger)

    def open(
        self,
        proposal: Proposal,
        roles: Iterable[Role],
        *,
        evidence: Iterable[ContextEntry] = (),
        id: str | None = None,
        recording: str = "",
    ) -> Decision:
        """Take a proposal through the R0 gate. Opening it again under its id changes nothing."""
        id = f"d-{secrets.token_hex(4)}" if id is None else id
        if not _ID.fullmatch(id):
            raise InputError(f"an id has 1 to 100 letters, digits, dots and dashes, not {id!r}")
        proposal = checked(proposal, Proposal, "the proposal")
        screening = screen(proposal.texts(), self._runner)
        with self.ledger.transaction():
            given = self._give(id, evidence)
            event = events.Opened(id, proposal, tuple(roles), screening, given, recording)
            decision = advance(None, event)
            if self.ledger.last(id, FAMILY):
                earlier = self.get(id)
                first = earlier.history[0].event
                if replace(first, screening=screening) != decision.history[0].event:
                    raise ConflictError(f"the id {id} is taken by another decision")
                return earlier
            if decision.state != State.HALT:
                known = ContextEntry("decision", proposal.problem, f"decision-{id}", decision=id)
                self.context.add(known)
            return self._record(decision)

    def get(self, id: str) -> Decision:
        """The decision as its entries make it. A step that the table forbids does not replay."""
        last = self.ledger.last(id, FAMILY)
        if last is None:
            raise NotFoundError(f"{self.ledger.path} has no decision {id!r}")
        if known := self._recent.get(last.sig):
            return known
        entries = list(self.ledger.entries(id, FAMILY))
        stored = [entry.read(Stored, VERSION) for entry in entries]
        try:
            decision = replay(Step(s.event, s.state, s.judgement) for s in stored)
        except InputError as error:
            raise LedgerError(f"decision {id} cannot be read: {error}") from None
        return self._remember(entries[-1].sig, decision)

    def list(self, *states: State) -> list[Summary]:
        """Oldest first: all of the decisions, or those in one of `states`."""
        return [each for each in self._listing.read() if not states or each.state in states]

    def apply(self, id: str, event: Event, step: int | None = None) -> Decision:
        """Take one step. `step` is the `Decision.step` that the sender saw.

        With it, a reply to an older state is refused, and one that is sent again counts once.
        """
        event = checked(event, Event, "the event")
        if isinstance(event, events.Reframed):  # A sender cannot vouch for its own code.
            return self.reframe(id, event.proposal, step)
        return self._apply(id, event, step)

    def reframe(
        self,
        id: str,
        proposal: Proposal,
        step: int | None = None,
        *,
        evidence: Iterable[ContextEntry] = (),
    ) -> Decision:
        """Answer REFRAME_REQUIRED with a changed proposal or new evidence, from R0 on."""
        proposal = checked(proposal, Proposal, "the proposal")
        screening = screen(proposal.texts(), self._runner)
        with self.ledger.transaction():
            event = events.Reframed(proposal, screening, self._give(id, evidence))
            return self._apply(id, event, step)

    def brief(self, id: str) -> Brief:
        """What to show whoever is due. The memories in it count as read."""
        decision = self.get(id)
        role, problem = decision.speaker, decision.proposal.problem
        hits = self.context.route(problem, role.consumes if role else (), id)
        given = filter(None, map(self.context.get, decision.evidence))
        found = {entry.id: entry for entry in (*given, *(hit.entry for hit in hits))}
        shown = [replace(e, id=e.id.removeprefix(f"{id}/")) for e in found.values()]
        rejections = (v for v in decision.validations if v.validation.verdict == "REJECT")
        return Brief(
            role=role,
            round=decision.round,
            proposal=decision.proposal,
            evidence=tuple(entry for entry in shown if entry.kind == "evidence"),
            notes=tuple(entry for entry in shown if entry.kind not in ("evidence", "decision")),
            related=self.related(id),
            playbook=self._playbook(role.name).render() if role else "",
            disclosure=decision.disclosure,
            attack=decision.attack,
            turns=decision.latest,
            objections=(
                *(finding.text for finding in decision.open_findings),
                *(rejection.validation.reason for rejection in rejections),
                *(verdict.reason for verdict in decision.verdicts[-1:] if not verdict.verified),
            ),
        )

    def related(self, id: str) -> tuple[ContextEntry, ...]:
        """Other decisions on a like problem, each as it stands now, for a lock can be lost."""
        entries = []
        for hit in self.context.related(self.get(id).proposal.problem, exclude=id):
            entry = hit.entry
            if self.ledger.last(entry.decision, FAMILY):
                other = self.get(entry.decision)
                standing = f"{other.state}: {other.claim}" if other.claim else other.state
                entry = replace(entry, text=f"{other.proposal.problem} ({standing})")
            entries.append(entry)
        return tuple(entries)

    def run(
        self, id: str, panel: Panel, on_step: Callable[[Decision], object] | None = None
    ) -> Decision:
        """Go on until the decision ends or waits for someone who is not on the panel."""
        decision = self.get(id)
        if decision.needs:
            panel.check(decision)
        while event := panel.ask(decision, lambda: self.brief(id)):
            decision = self.apply(id, event, decision.step)
            if on_step:
                on_step(decision)
            if isinstance(event, events.Failed):
                break
        return decision

    def run_workflow(
        self,
        id: str,
        handlers: Mapping[str, Handler],
        inputs: Mapping[str, Any] | None = None,
        done: Done | None = None,
        *,
        take_over: bool = False,
    ) -> Done:
        """Run the steps of a LOCKED decision that have not run yet. Then it is CONVERGED.

        One run goes at a time. `take_over` displaces one whose process has died. `done` gives the
        outputs of steps that were done in some other way.
        """
        run = WorkflowRun(self.ledger, lambda: self.get(id), handlers, inputs or {})
        return run.execute(done or {}, take_over, lambda: self.apply(id, events.Completed()))

    def _apply(self, id: str, event: Event, step: int | None) -> Decision:
        with self.ledger.transaction():
            decision = self.get(id)
            if isinstance(event, events.Contributed):  # Nor can it bring its own evidence.
                event = replace(event, cited=self._cited(id, event))
            if step is not None and step != decision.step:
                if 0 < step < decision.step and decision.history[step].event == event:
                    return decision
                raise ConflictError(
                    f"this answers step {step} of decision {id}, which is now at step "
                    f"{decision.step}: it is {decision.state} and {decision.waiting}"
                )
            following = advance(decision, event)
            if isinstance(event, events.Contributed):
                self._publish(decision, event)
            elif isinstance(event, events.Validated):
                self._learn(decision, event)
            return self._record(following)

    def _record(self, decision: Decision) -> Decision:
        step = decision.history[-1]
        stored = Stored(VERSION, step.event, step.state, step.reason, step.judgement)
        entry = self.ledger.append(f"{FAMILY}.{event_name(step.event)}", decision.id, stored)
        return self._remember(entry.sig, decision)

    def _remember(self, sig: str, decision: Decision) -> Decision:
        # A new dict each time, because other threads may be reading the old one.
        self._recent = dict([*self._recent.items(), (sig, decision)][-_REMEMBERED:])
        return decision

    def _give(self, id: str, evidence: Iterable[ContextEntry]) -> tuple[str, ...]:
        """Evidence that comes with a decision is its own: no other sees it or loses an id to it."""
        entries = as_tuple("evidence", evidence, ContextEntry)
        own = [replace(e, id=e.id and f"{id}/{e.id}", decision=id) for e in entries]
        return tuple(dict.fromkeys(entry.id for entry in self.context.add_all(own)))

    def _cited(self, id: str, turn: events.Contributed) -> tuple[ContextEntry, ...]:
        refs = (ref for _, c in claims_of(turn) if c.grounding == "verified" for ref in c.refs)
        get = self.context.get
        return tuple(
            replace(entry, id=ref)
            for ref in dict.fromkeys(refs)
            if (entry := get(f"{id}/{ref}") or get(ref))
            and entry.kind == "evidence"
            and entry.decision in ("", id)
        )

    def _publish(self, decision: Decision, turn: events.Contributed) -> None:
        if decision.speaker and (said := turn.compression):
            self.context.publish(turn.by, decision.speaker.produces, said.product, decision.id)

    def _learn(self, decision: Decision, event: events.Validated) -> None:
        """An outside verdict rates the bullets that led to it, once for each agreement."""
        confirmed = event.validation.verdict == "CONFIRM"
        if confirmed and any(v.validation.verdict == "CONFIRM" for v in decision.validations[-1:]):
            return
        for turn in decision.supporters:
            if said := turn.compression:
                playbook = self._playbook(turn.agent)
                used = [bullet.id for bullet in playbook.bullets if bullet.id in said.bullets_used]
                deltas: list[Delta] = [Increment(bullet, confirmed) for bullet in used]
                if confirmed:
                    deltas += map(Add, said.lessons)
                else:
                    deltas.append(Add(event.validation.reason, "Why validators rejected"))
                playbook.apply(*deltas)
