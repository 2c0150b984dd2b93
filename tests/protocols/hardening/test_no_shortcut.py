"""No sequence of events locks a decision without the four things that a lock needs.

The test keeps its own books on the events that were accepted, and asks the machine for nothing but
its state, what it waits for, and the packet that it sent.
"""

from collections import Counter
from random import Random

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from msgspec.structs import replace

from dissensus import InputError
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening import agreement, machine, rules
from dissensus.protocols.hardening.screening import Screening
from tests.protocols.hardening import parties as p

FLOOR = 70
INSIDERS = [*p.NAMES, "red team", "FINANCE "]
SPOILERS = [
    lambda reply: reply.replace("Leeds", "Hull").replace("York", "Hull"),
    lambda reply: reply.replace("CONFIRMED", "STATUS: LOCKED"),
    lambda reply: reply.replace("[RX]", "[TX]"),
    lambda reply: reply.splitlines()[-1],
]
KINDS = ["disclosure", "attack", "contribution", "echo", "validation", "review", "reframing"]
KINDS += ["workflow", "flag", "junk"]
seeds = st.integers(0, 2**32).map(Random)


class Lock(RuleBasedStateMachine):
    reached: Counter

    def __init__(self):
        super().__init__()
        self.decision = p.opened()
        self.votes, self.replies = {}, []
        self.echoed = self.confirmed = False
        self.score, self.raised, self.closed = None, 0, set()
        self.reviewers = set()

    def send(self, event):
        packet = self.decision.packet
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
                self.echoed = event.reply == p.echo_of(packet)
            case h.Reviewed() if event.by not in INSIDERS:
                self.closed.update(event.closes)
                self.reviewers.add(event.by)
                self.score = self.score if event.score is None else event.score
            case h.Validated() if event.validation.verdict == "REJECT":
                self.votes, self.echoed = {}, False
        # A confirmation counts only if it came after everything else was in place.
        if isinstance(event, h.Validated):
            outside = event.by not in {*INSIDERS, *self.reviewers}
            self.confirmed = event.validation.verdict == "CONFIRM" and outside
        self.confirmed &= self.is_hardened()
        self.a_lock_was_earned()

    def is_hardened(self):
        agreeing = max(Counter(self.votes.values()).values(), default=0)
        guard = (self.score or 0) >= FLOOR and self.closed >= set(range(1, self.raised + 1))
        return agreeing >= 2 and self.echoed and guard

    def a_lock_was_earned(self):
        if self.decision.state in ("LOCKED", "CONVERGED"):
            assert self.confirmed, "an unearned lock"

    @rule(kind=st.sampled_from(KINDS), random=seeds)
    def anything(self, kind, random):
        self.send(self.make(kind, random))

    @rule(random=seeds)
    def what_is_due(self, random):
        """Events of the right kind, honest or not. Others would seldom come near a lock."""
        for _ in range(6):
            due = self.decision.needs if self.decision.state != "LOCKED" else None
            self.send(self.make(due if due and random.random() < 0.9 else "flag", random))

    def make(self, kind, random):
        def usually(honest, others):
            return honest if random.random() < 0.7 else random.choice(others)

        outsider = "Ada" if kind == "review" else usually("Bo", ["Ada"])
        decision, by, score = (
            self.decision,
            usually(outsider, INSIDERS),
            usually(FLOOR, [100, 69, 0]),
        )
        found = {key: usually((), [("A flaw.",)]) for key in ("vulnerabilities", "blind_spots")}
        match kind:
            case "attack":
                return p.attacked(score, usually("red team", p.NAMES), **found)
            case "contribution":
                name = usually(decision.speaker.name if decision.speaker else by, p.NAMES)
                said = random.choice([*p.AGREED, *p.SPLIT, None])
                return (
                    p.turn(name, decision.round, said)
                    if said
                    else h.Contributed(name, decision.round)
                )
            case "echo" if decision.packet:
                self.replies.append(right := p.echo_of(decision.packet))
                return h.Echoed(usually(right, [*(s(right) for s in SPOILERS), self.replies[0]]))
            case "validation":
                return replace(usually(p.CONFIRM, [p.REJECT]), by=by)
            case "flag":
                return h.Flagged(by, score=usually(None, [100, 69]), **found)
            case "review":
                closes = tuple(f.number for f in decision.open_findings if random.random() < 0.8)
                return h.Reviewed(by, "Checked.", closes, score)
            case "reframing":
                proposal = replace(p.PROPOSAL, scope=usually(str(random.random()), [""]))
                return h.Reframed(proposal, Screening(True, ""))
            case "workflow":
                return h.Completed()
            case "disclosure":
                return h.Disclosed(p.DISCLOSURE)
        return usually({"type": "validated", "state": "LOCKED"}, [h.Failed(by, "Junk.")])


def explore(is_enough=lambda: False, **more):
    """Hypothesis draws on the constants of all loaded modules, so no one seed is sure to do."""
    Lock.reached = Counter()
    limits = settings(max_examples=100, stateful_step_count=20, **more)
    for number in range(10):
        run_state_machine_as_test(seed(number)(Lock), settings=limits)
        if is_enough():
            return True
    return False


def test_no_sequence_of_events_locks_without_agreement_echo_guard_and_confirm():
    assert explore(lambda: Lock.reached.keys() == set(h.State) and Lock.reached["LOCKED"] >= 30)


GUARD = rules.accuracy_guard


@pytest.mark.parametrize(
    ("module", "name", "fault"),
    [
        (agreement, "_count_votes", lambda decision: agreement.verify(p.AGREED)),
        (machine, "check_reply", lambda *_: None),
        (machine, "admit_validator", lambda *_: None),
        (machine, "_require_second_opinion", lambda *_: None),
        (rules, "accuracy_guard", lambda score, domain, *found: GUARD(100, domain, *found)),
        (rules, "accuracy_guard", lambda *checks: GUARD(*checks[:3], [])),
    ],
    ids=["agreement", "echo", "validator", "reviewer", "floor", "blind spots"],
)
def test_the_search_finds_a_check_that_was_taken_out(monkeypatch, module, name, fault):
    monkeypatch.setattr(module, name, fault)
    with pytest.raises(AssertionError, match="an unearned lock"):
        explore(phases=[Phase.generate], report_multiple_bugs=False)
