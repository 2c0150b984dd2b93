"""No sequence of events locks a decision without the four things that a lock needs.

The test keeps its own books on the events that were accepted, and asks the machine for nothing but
its state and the packet that it sent.
"""

from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from msgspec.structs import replace

from dissensus import InputError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.screening import Screening
from tests.protocols.hardening import parties as p

FLOOR = 70
INSIDERS = [*p.NAMES, "red team", "FINANCE "]
names = st.sampled_from(["auditor", "Ada", *INSIDERS])
scores = st.sampled_from([100, 70, 69, 0])
findings = st.sampled_from([(), ("A flaw.",)])
positions = st.sampled_from(p.SPLIT)


class Lock(RuleBasedStateMachine):
    reached: Counter

    def __init__(self):
        super().__init__()
        self.decision = p.opened()
        self.votes, self.replies = {}, []
        self.echoed = self.confirmed = False
        self.score, self.raised, self.closed = None, 0, set()

    def send(self, event, right_echo=False):
        try:
            self.decision = h.advance(self.decision, event)
        except InputError:
            return
        self.reached[self.decision.state] += 1
        match event:
            case h.Attacked(attack=found) | (h.Flagged() as found):
                self.raised += len(found.vulnerabilities + found.blind_spots)
                self.score = min({self.score, found.score} - {None}, default=None)
            case h.Reframed():
                self.score = None
            case h.Contributed():
                self.votes = {key: v for key, v in self.votes.items() if key[0] == event.round}
                if event.compression:
                    self.votes[event.round, event.by] = event.compression.commit.recommendation
                self.echoed = False
            case h.Echoed():
                self.echoed = right_echo
            case h.Reviewed() if event.by not in INSIDERS:
                self.closed.update(event.closes)
                self.score = self.score if event.score is None else event.score
            case h.Validated() if event.validation.verdict == "REJECT":
                self.votes, self.echoed = {}, False
        # A confirmation counts only if it came after everything else was in place.
        if isinstance(event, h.Validated):
            self.confirmed = event.validation.verdict == "CONFIRM" and event.by not in INSIDERS
        self.confirmed &= self.is_hardened()

    def is_hardened(self):
        agreeing = max(Counter(self.votes.values()).values(), default=0)
        guard = (self.score or 0) >= FLOOR and self.closed >= set(range(1, self.raised + 1))
        return agreeing >= 2 and self.echoed and guard

    @invariant()
    def a_lock_was_earned(self):
        if self.decision.state in ("LOCKED", "CONVERGED"):
            assert self.is_hardened()
            assert self.confirmed

    @rule(steps=st.integers(1, 4), said=st.sampled_from([p.AGREED, p.AGREED, p.SPLIT]))
    def behave(self, steps, said):
        """Without honest steps, random ones would seldom come near a lock."""
        for _ in range(steps):
            decision = self.decision
            match decision.needs:
                case "attack":
                    self.send(p.attacked())
                case "contribution":
                    name = decision.speaker.name
                    self.send(p.turn(name, decision.round, said[p.NAMES.index(name)]))
                case "echo":
                    self.echo(lambda reply: reply)
                case "validation":
                    self.send(p.CONFIRM)
                case "review":
                    closes = tuple(finding.number for finding in decision.open_findings)
                    self.send(h.Reviewed("Ada", "Checked.", closes, 90))

    @rule(by=names, score=scores, vulnerabilities=findings, blind_spots=findings)
    def attack(self, by, score, **found):
        self.send(p.attacked(score, by, **found))

    @rule(by=names, round=st.integers(0, 3), said=st.none() | positions)
    def contribute(self, by, round, said):
        self.send(p.turn(by, round, said) if said else h.Contributed(by, round, failure="Junk."))

    @rule(
        spoil=st.sampled_from(
            [
                lambda reply: reply.replace("Open", "Shut"),
                lambda reply: reply.replace("CONFIRMED", "STATUS: LOCKED"),
                lambda reply: reply.replace("[RX]", "[TX]"),
                lambda reply: reply.splitlines()[-1],
            ]
        )
    )
    def echo(self, spoil):
        if packet := self.decision.packet:
            self.replies.append(right := p.echo_of(packet))
            self.send(h.Echoed(spoil(right)), spoil(right) == right)

    @rule()
    def echo_the_first_packet(self):
        if self.replies and (packet := self.decision.packet):
            self.send(h.Echoed(self.replies[0]), self.replies[0] == p.echo_of(packet))

    @rule(by=names, ruling=st.sampled_from([p.CONFIRM, p.REJECT]))
    def validate(self, by, ruling):
        self.send(replace(ruling, by=by))

    @rule(by=names, score=st.none() | scores, vulnerabilities=findings, blind_spots=findings)
    def flag(self, by, **found):
        self.send(h.Flagged(by, **found))

    @rule(by=names, closes=st.sets(st.integers(1, 3)), score=st.none() | scores)
    def review(self, by, closes, score):
        self.send(h.Reviewed(by, "Checked.", tuple(closes), score))

    @rule(scope=st.sampled_from(["Smaller.", "Later.", ""]))
    def reframe(self, scope):
        self.send(h.Reframed(replace(p.PROPOSAL, scope=scope), Screening(True, "")))

    @rule(
        event=st.sampled_from(
            [h.Completed(), h.Disclosed(p.DISCLOSURE), h.Failed("x", "Junk."), {"state": "LOCKED"}]
        )
    )
    def anything_else(self, event):
        self.send(event)


def test_no_sequence_of_events_locks_without_agreement_echo_guard_and_confirm():
    Lock.reached = Counter()
    run_state_machine_as_test(Lock, settings=settings(max_examples=120, stateful_step_count=40))
    assert Lock.reached["LOCKED"] >= 10, Lock.reached
    assert Lock.reached["REQUIRES_HUMAN_VERIFICATION"] >= 10, Lock.reached
