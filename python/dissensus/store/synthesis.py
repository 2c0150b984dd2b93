"""Synthesis sessions that live in a ledger, with their stakes, witnesses and payouts.

A session is stored as its first state and then the fields that each step changed. Loading judges
nothing again, so it needs no encoder and gives the same session on any machine.
"""

from hashlib import sha256
from random import Random
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from dissensus.errors import ConflictError, InputError, NotFoundError
from dissensus.kernels.arrays import Floats
from dissensus.protocols.synthesis import agents
from dissensus.protocols.synthesis.config import DEFAULTS, Config, check_range, check_text
from dissensus.protocols.synthesis.economy import Economy, Granted, Settled, Staked
from dissensus.protocols.synthesis.events import Action, Decision, Event, Tick
from dissensus.protocols.synthesis.positions import Constitution
from dissensus.protocols.synthesis.session import SynthesisSession, read_state
from dissensus.protocols.synthesis.state import Roles, Stage, State
from dissensus.protocols.synthesis.witnesses import Docketed, Overturned, Reviewed, Seat, Standing
from dissensus.store import lattice
from dissensus.store.accounts import economy_book, witness_book
from dissensus.store.ledger import Ledger
from dissensus.text.encoders import Encoder, encoder_name
from dissensus.text.entailment import Nli


class SynthesisStore:
    """Each call is one transaction, and a call that is repeated counts once.

    Threads may share a store, and processes a ledger. Time is the ledger's clock.
    """

    def __init__(
        self,
        ledger: Ledger,
        encoder: Encoder | None = None,
        *,
        nli: Nli | None = None,
        rng: Random | None = None,
    ) -> None:
        self._ledger, self._nli, self._rng = ledger, nli, rng or Random()
        self._encoders: dict[str | None, Encoder | None] = {encoder_name(encoder): encoder}
        self._economy, self._witnesses = economy_book(ledger), witness_book(ledger)

    def grant(self, agent: str | None, amount: int, *, key: str | None = None) -> None:
        """Give nutrients to an agent, which enters the lottery, or with None to the reserve."""
        key = None if key is None else f"economy:grant:{key}"
        with self._ledger.transaction():
            if not (earlier := key and self._ledger.find(key)):
                self._economy.add(agent or "", self._economy.read().grant(agent, amount), key)
            elif earlier.read(Granted) != Granted(agent, amount):
                raise ConflictError(f"entry {earlier.seq} is another grant with the same key")

    def open(
        self,
        id: str,
        task: str,
        constitution: Constitution,
        proposal: object = None,
        *,
        importance: float = 1,
        roles: Roles | None = None,
        config: Config = DEFAULTS,
        owner: str | None = None,
        topic: str | None = None,
    ) -> SynthesisSession:
        """Draw the roles unless they are given, take the stakes, and start a session."""
        check_text("the id", id)
        check_range("importance", importance, 0, 1e6)
        now = self._now()
        state = SynthesisSession(
            task,
            constitution,
            proposal,
            config=config,
            roles=roles,
            owner=owner,
            topic=topic,
            now=now,
        ).state
        self._encoders[state.encoder] = constitution.encoder
        asked = [task, state.principles or state.center, config, owner, topic, roles]
        said = state.proposal and (state.proposal.text or state.proposal)
        key = f"synthesis:{id}:{_digest([*asked, said, float(importance)])}"
        with self._ledger.transaction():
            if self._ledger.last(id, "synthesis"):
                if not self._ledger.find(key):
                    raise ConflictError(f"the id {id!r} belongs to another task")
                return self.load(id)
            economy = self._economy.read()
            roles = roles or economy.draw(self._rng)
            state = replace(state, roles=roles, reputation=economy.reputation(roles.synthesizer)[2])
            self._economy.add(id, economy.stake(roles, importance, config))
            self._ledger.append("synthesis.opened", id, state, key)
            self._witnesses.read()
            self._witnesses.add(id, Docketed(state.deadline))
        return self._resume(state)

    def load(self, id: str) -> SynthesisSession:
        """A copy of the session as it stands. Only this store's `send` changes the ledger."""
        check_text("the id", id)
        fields: dict[str, Any] = {}
        for entry in self._ledger.entries(id, "synthesis"):
            fields.update(entry.data)
        if not fields:
            raise NotFoundError(f"{self._ledger.path} has no synthesis task {id!r}")
        return self._resume(read_state(fields))

    def send(self, id: str, event: Event, *, turn: int) -> SynthesisSession:
        """Answer the request whose `turn` this is, and return the session as it then stands."""
        check_range("turn", turn, 0, 1e15, whole=True)
        key = f"synthesis:{id}:{turn}:{_digest(event)}"
        with self._ledger.transaction():
            session, now = self.load(id), self._now()
            before = session.state
            if self._ledger.find(key):
                return session
            if turn != before.turn:
                raise ConflictError(
                    f"{id!r} has moved on: this answers turn {turn}, "
                    f"and it is at turn {before.turn}, in the stage {before.stage}"
                )
            if isinstance(event, Decision) and before.selah:
                self._hear(id, session, event, now)
            else:
                session.send(event, now=now)
            self._record(id, before, session.state, now, key)
        return session

    def play(self, id: str, soul: Floats) -> SynthesisSession:
        """Let the built-in vector agents go on as far as they can, as one step."""
        with self._ledger.transaction():
            session, now = self.load(id), self._now()
            before = session.state
            agents.play(session, soul, now=now)
            self._record(id, before, session.state, now, None)
        return session

    def waiting(self) -> list[str]:
        """The ids that need a witness, longest wait first. Overdue sessions join them now."""
        with self._ledger.lock:
            if self._overdue():  # Otherwise it need not wait for other writers.
                with self._ledger.transaction():
                    for id in self._overdue():
                        self.send(id, Tick(), turn=self.load(id).state.turn)
            waiting = self._witnesses.read().waiting
            return sorted(waiting, key=lambda id: (waiting[id], id))

    def standing(self, witness: str, topic: str | None = None) -> Standing:
        """Whether a witness may now decide alone, on a panel, or not at all."""
        check_text("the witness's name", witness)
        if topic is not None:
            check_text("the topic", topic)
        with self._ledger.lock:
            return self._witnesses.read().standing(witness, self._now(), topic)

    def economy(self) -> Economy:
        """A copy of the balances and reputations as they stand."""
        with self._ledger.lock:
            return msgspec.convert(msgspec.to_builtins(self._economy.read()), Economy)

    def _overdue(self) -> list[str]:
        now = self._now()
        return [id for id, deadline in self._witnesses.read().running.items() if deadline <= now]

    def _hear(self, id: str, session: SynthesisSession, decision: Decision, now: float) -> None:
        state = session.state
        standing = self.standing(decision.witness, state.topic)
        if standing.seat == Seat.NONE:
            raise InputError(f"{decision.witness!r} may not review now: {standing.why}")
        # However a witness spells their name, their pay goes to one balance.
        panel = decision.panel or standing.seat == Seat.PANEL
        decision = replace(decision, witness=standing.name, panel=panel)
        session.send(decision, now=now, standing=standing.reputation)
        after = session.state
        vote = (after.selah if after.selah and after.selah.votes else after.breaks[-1]).votes[-1]
        step = vote.position if vote.action == Action.ADJUST else None
        self._witnesses.add(id, Reviewed(vote.witness, now, state.topic, step))

    def _record(self, id: str, before: State, after: State, now: float, key: str | None) -> None:
        changes = {name: new for name, new in asdict(after).items() if new != getattr(before, name)}
        if not changes:
            return
        self._ledger.append("synthesis.stepped", id, changes, key)
        self._witnesses.read()
        if after.stage == Stage.DONE:
            self._witnesses.add(id, Docketed())
        elif after.stage == Stage.WITNESS and after.turn != before.turn:
            self._witnesses.add(id, Docketed(since=now))
        elif "deadline" in changes:
            self._witnesses.add(id, Docketed(after.deadline))
        if after.result is not before.result:
            self._settle(id, before, after, now)

    def _settle(self, id: str, before: State, after: State, now: float) -> None:
        staked = self._ledger.last(id, "economy.staked")
        assert staked
        assert after.result
        overturned = None
        if before.result and (paid := self._ledger.last(id, "economy.settled")):
            settled = paid.read(Settled)
            overturned = settled, self._economy.read().reverse(settled)
            self._economy.add(id, overturned[1])
            # A panel that cannot agree undoes the payout, but has found nobody wrong.
            for witness in before.result.witnesses if after.result.action else ():
                self._witnesses.add(id, Overturned(witness, now))
        economy, stake = self._economy.read(), staked.read(Staked)
        self._economy.add(id, economy.settle(stake, after.result, after.config, overturned))
        lattice.record(self._ledger, id, after, bool(before.result and before.result.consensus))

    def _resume(self, state: State) -> SynthesisSession:
        return SynthesisSession.resume(state, self._encoders.get(state.encoder), nli=self._nli)

    def _now(self) -> float:
        return self._ledger.clock().timestamp()


def _digest(value: object) -> str:
    def as_list(array: object) -> object:
        return np.asarray(array, np.float64).tolist()

    try:
        return sha256(msgspec.json.encode(value, enc_hook=as_list)).hexdigest()[:32]
    except (TypeError, ValueError) as error:
        raise InputError(f"only text and numbers can be stored: {error}") from None
