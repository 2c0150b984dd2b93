"""One group of nine, from its first round to its ending."""

import msgspec
import numpy as np

from dissensus.errors import InputError
from dissensus.protocols.resonance.cartographer import MOST_ASPECTS, Aspects, sentences
from dissensus.protocols.resonance.claustrum import Claustrum, as_signals
from dissensus.protocols.resonance.ideas import Entry, Ideas
from dissensus.protocols.resonance.messages import Item, Proposal, Reply, Request, Role
from dissensus.protocols.resonance.minutes import Minutes, without_blanks
from dissensus.protocols.resonance.roles import AGENTS
from dissensus.protocols.resonance.setups import Setup
from dissensus.protocols.resonance.stages import MEASURED, TRANSITIONS
from dissensus.protocols.resonance.tournament import Tournament
from dissensus.protocols.resonance.vectors import Vectors, embed
from dissensus.sessions import Turn
from dissensus.text.encoders import Encoder


class Group:
    """Replies wait until their exchange is complete, so the order of arrival changes nothing."""

    def __init__(self, number: int, setup: Setup, encoder: Encoder | None) -> None:
        self.number, self.setup, self._encoder = number, setup, encoder
        self.claustrum = Claustrum(
            setup.rounds,
            similarity=setup.similarity,
            calibration=setup.calibration,
            apart=number > 0,
        )
        aspects = setup.aspects or sentences(setup.problem)[:MOST_ASPECTS]
        self.ideas = Ideas(number, Aspects(aspects, embed(aspects, encoder)))
        self.minutes = Minutes(self.ideas, setup.similarity)
        self.tournament = Tournament(self.ideas)
        self.stage: str = self.claustrum.phase
        self.ending: str | None = None
        self.heard: list[Item] = []  # What the agents may see of each other.
        self.imported: list[Item] = []
        self.turns: list[Turn] = []
        self.after_silence = False
        self._replies: dict[Role, Reply] = {}
        self._callers: set[str] = set()

    def speakers(self) -> list[Role]:
        """Who has yet to reply in this exchange."""
        return [role for role in self._asked() if role not in self._replies]

    def checked(self, reply: Reply, request: Request) -> Reply:
        """The reply as it will be taken. Whatever can fail, the encoder included, fails here."""
        reply = without_blanks(reply)
        if self.stage in MEASURED and reply.text and not reply.ideas:
            reply = msgspec.structs.replace(reply, text="", ideas=(Proposal(reply.text),))
        self.minutes.check(reply, request)
        self.minutes.embed(reply, self._embed)
        return reply

    def take(self, reply: Reply, request: Request) -> None:
        self._replies[request.role] = reply
        if not self.speakers():
            self._close()

    def pass_silence(self) -> None:
        self.claustrum.observe()
        self._callers, self.after_silence = set(), True
        self._follow_claustrum()

    def receive(self, text: str, vector: Vectors, source: str | None) -> None:
        """An idea from another group, to be shown in the next Resonance round."""
        [number], _ = self.claustrum.assign(vector[None])
        self.ideas.add(Entry(number, text, vector, source, self.claustrum.round))
        self.imported.append(Item("idea", text, number, source))

    def split(self) -> None:
        self.ending = "split"
        self._go("split")

    def _asked(self) -> tuple[Role, ...]:
        match self.stage:
            case "ended":
                return ()
            case "seed":
                author = self.tournament.field()[0].author
                return tuple(role for role in AGENTS if role == author) or ("crystallizer",)
            case "attack":
                return tuple(r for r in AGENTS if r == "falsifier" or r in self.tournament.dreamers)
            case "distill":
                return ("crystallizer",)
            case "salvage":
                return ("naturalist",)
        return AGENTS

    def _close(self) -> None:
        replies: dict[str, Reply] = {r: self._replies[r] for r in AGENTS if r in self._replies}
        self._replies, minutes, round = {}, self.minutes, self.claustrum.round
        self.after_silence, resonating = False, self.stage == "resonance"
        due = self.ideas.due_pairs(round) if resonating else []

        vectors = [minutes.vectors[idea.text] for reply in replies.values() for idea in reply.ideas]
        symbols, novelty = self.claustrum.assign(np.array(vectors))
        minutes.take_ideas(replies, symbols, round, independence=resonating)
        if self.stage in ("resonance", "build"):
            minutes.take_answers(replies, round)
        surprise, depth = minutes.take_questions(replies), minutes.take_attacks(replies)
        minutes.take_outcomes(replies, round)
        for pair in due:
            if pair.status == "open":
                pair.status = "retired"

        if self.stage == "salvage":
            return self._go("buried")
        kind = "idea" if self.stage in MEASURED else "remark"
        self.turns += [
            Turn(speaker=item.speaker or "", text=item.text, round=round)
            for item in minutes.said
            if item.kind == kind
        ]
        if self.stage not in MEASURED:
            self.heard = self.heard + minutes.said
            return self._crystallize(replies)

        # Nobody saw the first round of a Scatter during its second, so both are shown after it.
        again = self.stage == "scatter" and not self.claustrum.announcement
        self.heard = self.heard + minutes.said if again else minutes.said
        self.imported = [] if resonating else self.imported
        # A call is heard only in the next round, so that is where the others can agree.
        calling = {role for role, reply in replies.items() if reply.converge}
        votes, self._callers = len(calling | self._callers), calling
        top = next((entry.number for entry in self.ideas.entrants()), None)
        signals = as_signals(None, surprise, depth, top, votes, False)
        signals["novelty"] = novelty
        self.claustrum.close(symbols, signals)
        return self._follow_claustrum()

    def _follow_claustrum(self) -> None:
        cause = self.claustrum.cause
        if self.claustrum.phase == "ended":
            self.ending = cause
        if cause in ("joy_reset", "joy_collapse"):
            self.ideas.archive()
            self.heard, self._callers = [], set()
        self._go(cause or "free")

    def _crystallize(self, replies: dict[str, Reply]) -> None:
        tournament = self.tournament
        tournament.dreamers |= {role for role, reply in replies.items() if reply.question}
        match self.stage:
            case "cards":
                tournament.admit()
                if tournament.field():
                    self._go("paired")
                else:
                    self._end_round("no_entrants")
            case "seed":
                self._go("framed")
            case "build":
                liked = {role: set(r.prefers) for role, r in replies.items() if r.prefers}
                self._go("decided" if tournament.build(liked) else "again")
            case "attack" if tournament.field():
                self._go("survivors")
            case "attack":
                self._end_round("all_killed")
            case "distill":
                leader = tournament.field()[0]
                leader.statement = replies["crystallizer"].text or leader.statement
                self._go("stated")
            case "vote":
                tournament.vote([reply.vote for reply in replies.values()])
                onward = "next_round" if tournament.field() else "all_rejected"
                self._end_round("accepted" if tournament.accepted else onward)

    def _end_round(self, label: str) -> None:
        settled = TRANSITIONS[self.stage][label] == "salvage"
        self.claustrum.observe(settled=settled)
        if self.claustrum.phase == "ended":
            spent = self.claustrum.cause == "out_of_rounds"
            self.ending = (
                label if label == "accepted" else "out_of_rounds" if spent else "undecided"
            )
            label = label if settled else "last_round"
        # The reasons for a vote to modify are what the next round starts from.
        self.heard = self.minutes.said
        self._go(label)

    def _go(self, label: str) -> None:
        if self.stage == "cards":
            self.heard = []
        self.stage = TRANSITIONS[self.stage][label]
        if self.stage == "seed":
            self.tournament.pair()
        if self.stage == "salvage" and (self.ending == "no_output" or not self.ideas.unsalvaged()):
            self._go("buried")

    def _embed(self, texts: list[str]) -> Vectors:
        vectors = embed(texts, self._encoder)
        if vectors.shape[1] != (dim := self.ideas.aspects.vectors.shape[1]):
            raise InputError(f"the encoder gave {vectors.shape[1]} dimensions, and earlier {dim}")
        return vectors
