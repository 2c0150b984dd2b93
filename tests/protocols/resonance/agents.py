"""Scripted agents for the tests."""

import random
import zlib

import msgspec

from dissensus.protocols.resonance import (
    Answer,
    Attack,
    Brainstorm,
    Card,
    Fork,
    Proposal,
    Reply,
    Ruling,
    Salvage,
    Setup,
)

PROBLEM = "Cut the queue at the clinic. Keep the nurses rested."
ENGAGED = "That analogy holds where the load is bursty. It breaks once the patients differ in need."


def words(*key, count=10):
    """A text that shares no word with that of any other key."""
    rng = random.Random(zlib.crc32(repr(key).encode()))
    return " ".join("".join(rng.choices("bcdfghklmnpqrtvwxz", k=6)) for _ in range(count))


def card(idea=None, mechanism="mechanism"):
    return Card(mechanism, "basis", "cost", "falsifier", "experiment", "lineage", idea)


def fresh(request):
    return {"text": words(request.id)}


def collapsed(request):
    return {"text": words(len(request.role) % 3)}


def start(**options):
    return Brainstorm(Setup(PROBLEM, **options))


def exchange(session, agent=fresh, **by_role):
    """Answer all that is asked now. Keywords add to the replies of single roles."""
    requests = session.requests()
    for request in requests:
        session.submit(Reply(request.id, **agent(request) | by_role.get(request.role, {})))
    return requests


def play(session, agent=fresh, until=lambda request: False):
    """Returns every request that was answered."""
    asked = []
    while session.requests() and not until(session.requests()[0]):
        asked += exchange(session, agent)
    return asked


def to_round(session, number, agent=fresh):
    play(session, agent, lambda request: request.round >= number)
    return session


def to_stage(session, stage, agent=fresh):
    play(session, agent, lambda request: request.stage == stage)
    return session


def asked(session, role):
    return next(request for request in session.requests() if request.role == role)


def shown(request, kind):
    return [item for item in request.sees if item.kind == kind]


def finish(session, agent=fresh):
    play(session, agent)
    return session.result.groups[0]


def erratic(request, rng):
    """Any move at all, legal or not."""
    number = lambda: rng.randrange(12)  # noqa: E731
    text = lambda: rng.choice([words(rng.random()), words(rng.randrange(3)), ""])  # noqa: E731
    parts = {
        "text": text(),
        "ideas": (Proposal(text(), (number(),) * rng.randrange(2)),),
        "question": text(),
        "answers": (Answer(rng.randrange(3), rng.choice([ENGAGED, "No."])),),
        "attacks": (Attack(number(), text(), request.role == "falsifier"),),
        "cards": (card(rng.choice([None, number()])),),
        "salvage": tuple(Salvage(i.number, text()) for i in shown(request, "dead idea")),
        "forks": (Fork(text(), number(), number()),),
        "rulings": (Ruling(0, rng.random() < 0.5, text()),),
        "converge": rng.random() < 0.15,
        "prefers": (number(),),
        "vote": rng.choice(["accept", "modify", "reject"]),
        "vetoes": (rng.randrange(3),),
    }
    odds = {"text": 0.9, "vote": 0.9, "cards": 0.02}
    chosen = {move: parts[move] for move in request.moves if rng.random() < odds.get(move, 0.4)}
    return msgspec.structs.replace(Reply(request.id), **chosen)
