"""What an agent has learned, as bullets that change one at a time and are never rewritten."""

from collections import ChainMap
from collections.abc import Iterator
from itertools import count
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from dissensus.errors import InputError
from dissensus.protocols.hardening.fields import check_text
from dissensus.protocols.hardening.wording import RepeatFinder, repeats
from dissensus.text.encoders import Encoder

RATINGS_TO_JUDGE = 3
HELPFUL_PERCENT_TO_STAY = 40


class Bullet(msgspec.Struct, frozen=True):
    id: str
    text: str
    section: str = ""
    helpful: int = 0
    harmful: int = 0


class _Delta(
    msgspec.Struct, frozen=True, tag_field="op", tag=str.upper, forbid_unknown_fields=True
):
    pass


class Add(_Delta, frozen=True):
    """A new bullet or, if its section has a near duplicate, a helpful rating for that one."""

    text: str
    section: str = ""

    def __post_init__(self) -> None:
        check_text("a bullet's text", self.text, required=True)
        check_text("a bullet's section", self.section)


class Increment(_Delta, frozen=True):
    bullet_id: str
    helpful: bool

    def __post_init__(self) -> None:
        if not isinstance(self.helpful, bool):
            raise InputError(f"helpful must be True or False, not {self.helpful!r}")


class Merge(_Delta, frozen=True):
    """The bullet `keep` keeps its text, and takes over the ratings of `drop`."""

    keep: str
    drop: str


class Prune(_Delta, frozen=True):
    bullet_id: str


Delta: TypeAlias = Add | Increment | Merge | Prune


class Revision(msgspec.Struct, frozen=True):
    """Deltas and what came of them, so that a history reads the same with any encoder."""

    deltas: tuple[Delta, ...]
    bullets: list[tuple[str, Bullet | None]]  # By id; None for one that is gone.


class Playbook:
    """Bullets are numbered from b1, and a number is never used again."""

    def __init__(self, encoder: Encoder | None = None) -> None:
        self._encoder = encoder
        self._clear()

    @property
    def bullets(self) -> tuple[Bullet, ...]:
        """Oldest first."""
        return tuple(filter(None, self._bullets.values()))

    def apply(self, *deltas: Delta) -> None:
        """Apply all of the deltas or, after an error, none. Then prune what has proved harmful."""
        self._take(self._revise(deltas))

    def render(self) -> str:
        """The bullets by section, one a line, with the ids and ratings that an agent needs."""
        sections: dict[str, list[str]] = {"": []}
        for bullet in self.bullets:
            ratings = f"helpful {bullet.helpful}, harmful {bullet.harmful}"
            line = f"- [{bullet.id}] {' '.join(bullet.text.split())} ({ratings})"
            sections.setdefault(" ".join(bullet.section.split()), []).append(line)
        return "\n".join(
            line for name, lines in sections.items() for line in [f"{name}:"] * bool(name) + lines
        )

    def _clear(self) -> None:
        self._bullets: dict[str, Bullet | None] = {}
        # These go by text and only propose, so a refused revision may leave its traces in them.
        self._finder = RepeatFinder()
        self._ids: dict[str, set[str]] = {}

    def _take(self, revision: Revision) -> None:
        self._bullets.update(revision.bullets)
        for bullet in filter(None, dict(revision.bullets).values()):
            self._finder.add(bullet.text, bullet.text)
            self._ids.setdefault(bullet.text, set()).add(bullet.id)

    def _revise(self, deltas: tuple[Delta, ...]) -> Revision:
        changed: dict[str, Bullet | None] = {}
        draft = ChainMap(changed, self._bullets)
        new_ids = (f"b{number}" for number in count(len(self._bullets) + 1))
        for number, delta in enumerate(deltas, 1):
            try:
                self._change(draft, delta, new_ids)
            except InputError as error:
                raise InputError(f"delta {number}: {error}") from None
        failed = [name for name, bullet in changed.items() if bullet and _has_failed(bullet)]
        return Revision(deltas, [*(changed | dict.fromkeys(failed)).items()])

    def _change(
        self, draft: ChainMap[str, Bullet | None], delta: Delta, new_ids: Iterator[str]
    ) -> None:
        def find(name: str) -> Bullet:
            if bullet := draft.get(name):
                return bullet
            gone = name in draft
            raise InputError(f"bullet {name!r} {'was merged or pruned' if gone else 'is unknown'}")

        match delta:
            case Add(text, section):
                alike = [self._ids.get(other, ()) for other in self._finder.add(text, text)]
                for bullet in filter(None, (draft.get(n) for ids in alike for n in sorted(ids))):
                    if bullet.section == section and repeats(bullet.text, text, self._encoder):
                        draft[bullet.id] = _rated(bullet, 1, 0)
                        return
                name = next(new_ids)
                self._ids.setdefault(text, set()).add(name)
                draft[name] = Bullet(name, text, section)
            case Increment(name, helpful):
                draft[name] = _rated(find(name), helpful, not helpful)
            case Merge(keep, drop):
                if keep == drop:
                    raise InputError(f"bullet {keep!r} cannot be merged with itself")
                draft[keep] = _rated(find(keep), find(drop).helpful, find(drop).harmful)
                draft[drop] = None
            case Prune(name):
                draft[find(name).id] = None
            case _:
                raise InputError(f"expected Add, Increment, Merge or Prune, not {delta!r:.80}")


def _rated(bullet: Bullet, helpful: int, harmful: int) -> Bullet:
    return replace(bullet, helpful=bullet.helpful + helpful, harmful=bullet.harmful + harmful)


def _has_failed(bullet: Bullet) -> bool:
    ratings = bullet.helpful + bullet.harmful
    return ratings >= RATINGS_TO_JUDGE and 100 * bullet.helpful < HELPFUL_PERCENT_TO_STAY * ratings
