"""Scripted parties, and decisions that they have brought to each state."""

from msgspec.structs import replace

from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.screening import screen

EVIDENCE = h.ContextEntry(
    "evidence", "The March accounts.", id="books", figures=(h.Figure("revenue", 1_465_000, "USD"),)
)
DISCLOSURE = h.Disclosure(("Demand holds.",), ("Nobody signs.",), "We pay before we earn.")
PROPOSAL = h.Proposal(
    "Should we open a second office?",
    current_state="One office.",
    goal_state="Two offices.",
    scope="This year.",
    stakes="A long lease.",
    disclosure=DISCLOSURE,
)
NAMES = [role.name for role in h.ROLES]
AGREED = ["Open it in Leeds."] * 3
SPLIT = ["Open it in Leeds.", "Open it in York.", "Stay where we are."]
CONFIRM = h.Validated("auditor", h.Validation("CONFIRM", "The lease is sound."))
REJECT = h.Validated("auditor", h.Validation("REJECT", "A break clause in the lease."))


def fresh_text(*seed):
    """Words that no other claim has, so that nothing reads as repetition."""
    stem = "".join(chr(97 + int(c)) if c.isdigit() else c for c in "".join(map(str, seed)))
    return " ".join(f"{word}{stem}" for word in ("ka", "lo", "mi", "nu", "po"))


def expansion(round=1):
    def claim(step):
        return h.Claim(fresh_text(step, round), "inferred", ("fact",))

    fact = h.Claim("Revenue was $1.465M.", "verified", ("books",), id="fact")
    options = (claim("x"), claim("y"), claim("z"))
    return h.Expansion(claim("r"), (fact,), options, (claim("s"),), (claim("e"),), claim("n"))


def compression(recommendation, round=1, **more):
    integrate = h.Claim(fresh_text("i", round), "inferred", ("fact",))
    return h.Compression(integrate, h.Commitment(recommendation, 0.8), "Rents double.", **more)


def turn(by, round, recommendation, **more):
    said = compression(recommendation, round, **more)
    return h.Contributed(by, round, expansion(round), said, cited=(EVIDENCE,))


def attacked(score=80, by="red team", model="", **findings):
    return h.Attacked(by, h.Attack(("It may not.",), score, **findings), model)


def echo_of(packet):
    return f"{packet.render()}\n[{packet.route}] [{packet.payload_id}] CONFIRMED\n"


def opened(roles=h.ROLES, **changes):
    proposal = replace(PROPOSAL, **changes)
    return h.advance(None, h.Opened("office", proposal, roles, screen(proposal.texts(), None)))


def debated(decision, recommendations, **more):
    for role, recommendation in zip(decision.roles, recommendations, strict=True):
        decision = h.advance(decision, turn(role.name, decision.round, recommendation, **more))
    return decision


def exploring(**findings):
    return h.advance(opened(), attacked(**findings))


def provisional(**findings):
    return debated(exploring(**findings), AGREED)


def echoed(decision=None, **findings):
    decision = decision or provisional(**findings)
    return h.advance(decision, h.Echoed(echo_of(decision.packet)))


def locked():
    return h.advance(echoed(), CONFIRM)


class Agent:
    """Gives one recommendation a round, and keeps to the last."""

    def __init__(self, *recommendations, **more):
        self.recommendations, self.more, self.briefs = recommendations or AGREED, more, []

    def expand(self, problem, brief):
        self.briefs.append(brief)
        return expansion(brief.round)

    def compress(self, problem, expanded, brief):
        said = self.recommendations[min(max(brief.round, 1), len(self.recommendations)) - 1]
        return compression(said, brief.round, **self.more)


class Adversary:
    name = "red team"

    def attack(self, disclosure, brief):
        return h.Attack(("It may not.",) * len(disclosure.weakest_assumptions), 80)

    def echo(self, packet):
        tag = packet.splitlines()[0].removeprefix("BEGIN_PAYLOAD ")
        return f"{packet}\n{tag} CONFIRMED"


class Validator:
    name = "auditor"

    def __init__(self, *verdicts):
        self.verdicts = list(verdicts or [CONFIRM])

    def validate(self, packet, brief):
        return self.verdicts.pop(0).validation


def panel(*agents, **seats):
    agents = agents or [Agent() for _ in h.ROLES]
    others = {"adversary": Adversary(), "partner": Adversary(), "validator": Validator()}
    return h.Panel(dict(zip(h.ROLES, agents, strict=True)), **others | seats)
