"""Who sees what in each stage, and under which mandate."""

from dataclasses import dataclass, field

from dissensus.protocols.resonance import roles
from dissensus.protocols.resonance.group import Group
from dissensus.protocols.resonance.messages import Item, Request, Role
from dissensus.protocols.resonance.minutes import card_item

_SHOWN = 8  # Of any list that grows with the session.
_DOMINANT = 3  # Voices.
_OPEN_MOVES = ("ideas", "question", "cards", "converge")
_MOVES = {
    "resonance": (*_OPEN_MOVES, "attacks", "answers"),
    "silence": (),
    "drift": (*_OPEN_MOVES, "attacks"),
    "scatter": _OPEN_MOVES,
    "cards": ("ideas", "cards"),
    "seed": ("question",),
    "build": ("prefers", "question", "answers"),
    "attack": ("attacks",),
    "distill": (),
    "vote": ("vote",),
    "salvage": (),
}


@dataclass
class _Brief:
    moves: list[str]
    sees: list[Item] = field(default_factory=list)
    mandate: list[str] = field(default_factory=list)

    def add(self, items: list[Item], sentence: str = "", move: str | None = None) -> None:
        """A duty, if there is anything to do it on."""
        if items:
            self.sees += items
            self.mandate.append(sentence)
            self.moves += [move] if move else []


def request_id(group: Group, role: Role) -> str:
    exchange = group.tournament.builds + 1 if group.stage == "build" else ""
    return f"{group.number}.{group.claustrum.round}.{group.stage}{exchange}.{role}"


def request(group: Group, role: Role) -> Request:
    claustrum, stage = group.claustrum, group.stage
    brief = _Brief(["text", *_MOVES[stage]])
    resetting = claustrum.cause == "joy_reset"
    if resetting:
        brief.sees.append(
            Item("seed", roles.SEEDS[(group.setup.seed + group.number) % len(roles.SEEDS)])
        )
    elif stage in ("silence", "drift"):
        brief.sees += group.heard
    else:
        brief.mandate.append(roles.CAPABILITIES[role])
        if role == "seed_dreamer" and claustrum.round <= roles.DEMONSTRATION_ROUNDS:
            brief.mandate.append(roles.DEMONSTRATE)
        if role == "historian" and group.setup.history:
            brief.sees.append(Item("background", group.setup.history))
        {"resonance": _resonance, "scatter": _scatter}.get(stage, _crystallize)(group, role, brief)
    return Request(
        id=request_id(group, role),
        group=group.number,
        round=claustrum.round,
        phase="ended" if stage == "salvage" else claustrum.phase,
        stage=stage,
        role=role,
        problem=None if stage == "drift" and not resetting else group.setup.problem,
        mandate=" ".join(filter(None, brief.mandate)) or None,
        sees=tuple(brief.sees),
        moves=tuple(brief.moves),
        after_silence=group.after_silence,
    )


def _resonance(group: Group, role: Role, brief: _Brief) -> None:
    ideas, round = group.ideas, group.claustrum.round
    brief.sees += group.heard + group.imported
    brief.mandate += [roles.INDEPENDENCE, roles.DREAMER_MODE]
    bank = [Item("salvaged from idea", e.salvage, e.number) for e in ideas.graves() if e.salvage]
    brief.add(bank[-_SHOWN:])
    _questions(group, role, brief)
    due, pairs = ideas.due_pairs(round), []
    for pair in ideas.open_pairs():
        fork = pair.fork
        text = f"{fork.assumption} If so, idea {fork.if_true}; if not, idea {fork.if_false}."
        pairs.append(Item("due pair" if pair in due else "pair", text, pair.number))
    brief.add(pairs, roles.TEST_PAIRS if due else "", "rulings")

    if role == "naturalist":
        _salvage(group, brief)
        alive = [e for e in ideas.entries if e.status == "alive" and len(e.voices) >= _DOMINANT]
        if top := max(alive, key=lambda entry: entry.mentions, default=None):
            brief.sees.append(Item("dominant idea", top.text, top.number, top.author))
    if role == "historian":
        brief.moves.append("forks")
        brief.mandate.append(roles.BIFURCATE)
        # Noise is nobody taking up anybody's idea though all could see them. LZ has no say in it.
        last = group.claustrum.readings[-1:]
        if round > 2 and last[0].phase == "resonance" and not group.minutes.connected:
            threads = [Item("thread from idea", e.text, e.number) for e in ideas.threads()[:_SHOWN]]
            brief.add(threads, roles.MAP_THREADS)


def _scatter(group: Group, role: Role, brief: _Brief) -> None:
    claustrum = group.claustrum
    brief.mandate.append(claustrum.announcement or roles.ALONE)
    if claustrum.announcement or claustrum.cause == "opening":
        earlier = sum(r.phase == "scatter" for r in claustrum.readings)
        seat = (group.number + earlier) * len(roles.AGENTS) + roles.AGENTS.index(role)
        lens = (group.setup.seed + seat + earlier) % len(roles.LENSES)
        brief.sees.append(Item("lens", roles.LENSES[lens]))
    if role == "historian" and claustrum.cause == "seizure":
        brief.mandate.append(roles.COUNTER_EXAMPLE)


def _crystallize(group: Group, role: Role, brief: _Brief) -> None:
    stage, tournament = group.stage, group.tournament
    if stage == "salvage":
        return _salvage(group, brief)
    brief.mandate.append(roles.STAGES[stage])
    if stage == "cards":
        ranked = group.ideas.ranked()
        own = [entry for entry in ranked if entry.author == role]
        for entry in {e.number: e for e in ranked[:_SHOWN] + own[:2]}.values():
            plain = Item("idea", entry.text, entry.number, entry.author)
            brief.sees.append(card_item(entry) if entry.card else plain)
        return None
    cards = list(map(card_item, tournament.field()))
    brief.sees += cards + group.heard
    if stage in ("distill", "vote"):
        leader = tournament.field()[0]
        brief.sees.append(Item("leading idea", leader.statement or leader.text, leader.number))
    if stage == "build":
        brief.sees += [Item("match", f"idea {a} against idea {b}") for a, b in tournament.matches]
        if side := tournament.side(role):
            brief.mandate.append(roles.ARGUE.format(*side))
        if role == "historian":
            brief.mandate.append(roles.ROOT_NOTE)
            brief.moves.append("forks")
        _questions(group, role, brief)
    if stage == "attack" and role != "falsifier":
        brief.mandate.append(roles.DREAMER_ATTACK)
    return None


def _questions(group: Group, role: Role, brief: _Brief) -> None:
    owed = group.minutes.questions.owed_by(role)
    numbers = {question.number for question in owed}
    brief.sees = [i for i in brief.sees if i.kind != "question" or i.number not in numbers]
    brief.add([Item("open question", q.text, q.number, q.asker) for q in owed], roles.ENGAGE)


def _salvage(group: Group, brief: _Brief) -> None:
    dead = [Item("dead idea", e.text, e.number, e.author) for e in group.ideas.unsalvaged()]
    brief.add(dead[-32:], roles.SALVAGE, "salvage")
