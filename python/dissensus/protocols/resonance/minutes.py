"""Taking in what a group said in one exchange: first whether it is legal, then what it changes."""

from collections.abc import Callable, Iterable
from statistics import fmean

import msgspec

from dissensus.errors import InputError
from dissensus.protocols.resonance import dreams
from dissensus.protocols.resonance.ideas import CARD_FIELDS, Entry, Ideas
from dissensus.protocols.resonance.messages import Item, Reply, Request
from dissensus.protocols.resonance.results import Breach
from dissensus.protocols.resonance.vectors import Vectors, cosines, has_words

_PARTS = [part for part in msgspec.structs.fields(Reply) if part.name != "to"]


def made_moves(reply: Reply) -> list[str]:
    return [part.name for part in _PARTS if getattr(reply, part.name)]


def check_moves(reply: Reply, request: Request) -> None:
    if stray := [move for move in made_moves(reply) if move not in request.moves]:
        raise InputError(f"{stray[0]} is not allowed now, only {', '.join(request.moves)}")


def check_numbers(kind: str, numbers: Iterable[int | None], known: Iterable[int | None]) -> None:
    if unknown := sorted(set(numbers) - {None, *known}):  # type: ignore[type-var]
        raise InputError(f"there is no {kind} {unknown[0]}")


def without_blanks(reply: Reply) -> Reply:
    """A part without a word in it was not said."""
    listed = ("ideas", "answers", "attacks", "salvage")
    return msgspec.structs.replace(
        reply,
        text=reply.text if has_words(reply.text) else "",
        question=reply.question if has_words(reply.question) else None,
        forks=tuple(fork for fork in reply.forks if has_words(fork.assumption)),
        rulings=tuple(ruling for ruling in reply.rulings if has_words(ruling.evidence)),
        **{name: tuple(p for p in getattr(reply, name) if has_words(p.text)) for name in listed},
    )


class Minutes:
    """What one group has said. `said` is the last exchange, as the agents will see it."""

    def __init__(self, ideas: Ideas, similarity: float) -> None:
        self.ideas, self.questions = ideas, dreams.Questions()
        self.vectors: dict[str, Vectors] = {}
        self.breaches: list[Breach] = []
        self.carried: list[int] = []
        self.said: list[Item] = []
        self.connected = True  # Whether anyone took up another's idea in the last exchange.
        self._attacks: list[Vectors] = []
        self._same = 1 - similarity

    def check(self, reply: Reply, request: Request) -> None:
        check_moves(reply, request)
        entries = self.ideas.entries
        named = [n for idea in reply.ideas for n in idea.builds_on]
        named += [part.idea for part in reply.attacks]
        named += [n for fork in reply.forks for n in (fork.if_true, fork.if_false)]
        named += reply.prefers
        check_numbers("idea", [*named, *(c.idea for c in reply.cards)], range(len(entries)))
        asked = [*(idea.sparked_by for idea in reply.ideas), *(a.question for a in reply.answers)]
        check_numbers("question", asked, range(len(self.questions.asked)))
        dead, pairs = self.ideas.graves(), self.ideas.open_pairs()
        check_numbers("dead idea", (s.idea for s in reply.salvage), (e.number for e in dead))
        check_numbers("open pair", (r.pair for r in reply.rulings), (p.number for p in pairs))
        if not reply.ideas and any(card.idea is None for card in reply.cards):
            raise InputError("a card needs the number of an idea, or an idea in the same reply")
        if request.role != "falsifier" and any(attack.fatal for attack in reply.attacks):
            raise InputError("only the Falsifier's attack can be fatal")
        if not request.after_silence and any(idea.carried for idea in reply.ideas):
            raise InputError("an idea can be carried only into the round after Silence")
        for fork in reply.forks:
            voices = entries[fork.if_true].voices, entries[fork.if_false].voices
            opposed = any("falsifier" in a and b - {"falsifier"} for a, b in (voices, voices[::-1]))
            if fork.if_true == fork.if_false or not opposed:
                raise InputError("a pair needs one idea of the Falsifier's and one of another's")

    def take_ideas(
        self, replies: dict[str, Reply], symbols: list[int], round: int, independence: bool
    ) -> None:
        """`symbols` are those of the replies' ideas, in order."""
        earlier, numbers = len(self.ideas.entries), iter(symbols)
        self.said, self.connected = [], False
        for role, reply in replies.items():
            own, independent = [], False
            for idea in reply.ideas:
                number, spark = next(numbers), idea.sparked_by
                question = None if spark is None else self.questions.asked[spark].text
                parents = tuple(dict.fromkeys(n for n in idea.builds_on if n != number))
                vector = self.vectors[idea.text]
                entry = self.ideas.add(
                    Entry(number, idea.text, vector, role, round, parents, question)
                )
                entry.mentions += 1
                entry.voices.add(role)
                sources = [self.ideas.entries[n] for n in (number, *parents) if n < earlier]
                borrowed = any(source.author != role for source in sources)
                self.connected |= borrowed
                independent |= not borrowed
                if idea.carried and number not in self.carried:
                    self.carried.append(number)
                own.append(number)
                self.said.append(Item("idea", idea.text, number, role))
            if not made_moves(reply):
                self.breaches.append(Breach(round, role, "no_reply"))
            elif independence and not independent:
                self.breaches.append(Breach(round, role, "independence"))
            for card in reply.cards:
                if all(has_words(getattr(card, name)) for name in CARD_FIELDS):
                    number = own[0] if card.idea is None else card.idea
                    self.ideas.give_card(number, msgspec.structs.replace(card, idea=number))
                    self.said.append(card_item(self.ideas.entries[number]))
                else:
                    self.breaches.append(Breach(round, role, "incomplete_card"))
            if reply.text:
                self.said.append(Item("remark", reply.text, speaker=role))
            if reply.converge:
                self.said.append(Item("call", "It is time to converge.", speaker=role))

    def take_answers(self, replies: dict[str, Reply], round: int) -> None:
        engaged = set()
        for role, reply in replies.items():
            for answer in reply.answers:
                self.said.append(Item("answer to question", answer.text, answer.question, role))
                if dreams.is_substantive(answer.text):
                    engaged.add((role, answer.question))
                else:
                    self.breaches.append(Breach(round, role, "dismissal"))
        lapsed = self.questions.close_exchange(engaged)
        self.breaches += [Breach(round, role, "two_exchanges") for role in lapsed]

    def take_questions(self, replies: dict[str, Reply]) -> float | None:
        """Returns the first signal of joy: how surprising the questions were."""
        surprises = []
        for role, reply in replies.items():
            if text := reply.question:
                question, surprise = self.questions.ask(text, role, self.vectors[text])
                surprises.append(surprise)
                self.said.append(Item("question", text, question.number, role))
        return fmean(surprises) if surprises else None

    def take_attacks(self, replies: dict[str, Reply]) -> float | None:
        """Returns the second signal of joy: how deep the Falsifier's attacks went."""
        made = [(role, attack) for role, reply in replies.items() for attack in reply.attacks]
        if not made:
            return None
        vectors, known = [self.vectors[attack.text] for _, attack in made], len(self._attacks)
        self._attacks += vectors
        echoes = cosines(vectors, self._attacks)
        fits = cosines(vectors, [entry.vector for entry in self.ideas.entries])
        depths = []
        for n, (role, attack) in enumerate(made):
            target = self.ideas.entries[attack.idea]
            freshness = 1 - float(echoes[n, : known + n].max(initial=0))
            if role == "falsifier":
                depths.append(freshness * dreams.aim(fits[n], attack.idea))
            target.attacked = True
            if attack.fatal:
                self.ideas.kill(attack.idea, attack.text)
            elif target.status == "alive" and role != target.author and freshness > self._same:
                target.survived += 1
            kind = "fatal attack on idea" if attack.fatal else "attack on idea"
            self.said.append(Item(kind, attack.text, attack.idea, role))
        return fmean(depths) if depths else None

    def take_outcomes(self, replies: dict[str, Reply], round: int) -> None:
        """Salvage, rulings and new pairs. A pair comes last, so it saves an idea just killed."""
        for reply in replies.values():
            for salvage in reply.salvage:
                self.ideas.entries[salvage.idea].salvage = salvage.text
        self.ideas.rule([ruling for reply in replies.values() for ruling in reply.rulings])
        for role, reply in replies.items():
            self.said += [Item("ruling on pair", r.evidence, r.pair, role) for r in reply.rulings]
            for fork in reply.forks:
                self.ideas.bifurcate(fork, round)

    def embed(self, reply: Reply, encode: Callable[[list[str]], Vectors]) -> None:
        texts = [part.text for part in reply.ideas] + [part.text for part in reply.attacks]
        texts += [reply.question] if reply.question else []
        if fresh := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(fresh, encode(fresh), strict=True))


def card_item(entry: Entry) -> Item:
    return Item("card for idea", entry.description(), entry.number, entry.author)
