"""What live and batch monitoring share on the way to the core: its words, settings and vectors."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from dissensus import _core, kernels  # noqa: F401  Importing the kernels picks their level.
from dissensus.monitor import vocabulary
from dissensus.monitor.profiles import BUILT_IN_SIMILARITY, UNMEASURED_SIMILARITY, Profile
from dissensus.sessions import Session
from dissensus.text.encoders import Encoder, encode_with


@cache
def lexicon() -> _core.Lexicon:
    return _core.Lexicon([words.split() for words in vocabulary.BY_ROLE])


def settings(profile: Profile | None, encoder: Encoder | None) -> _core.MonitorSettings:
    """Turns that get no vector from elsewhere, such as blank ones, use the built-in encoder."""
    chosen = profile or Profile.default(encoder)
    if encoder is not None or chosen.dimension:
        return _core.MonitorSettings(
            chosen.threshold, BUILT_IN_SIMILARITY, chosen.similarity, chosen.dimension
        )
    # A profile of the built-in encoder says nothing about embeddings, and so admits none.
    dimension = 0 if profile else None
    return _core.MonitorSettings(
        chosen.threshold, chosen.similarity, UNMEASURED_SIMILARITY, dimension
    )


def needs_vector(text: object, kind: str, embedding: object) -> bool:
    return embedding is None and kind != "prompt" and isinstance(text, str) and bool(text.strip())


def embedded(sessions: Sequence[Session], encoder: Encoder | None) -> Sequence[Session]:
    """The sessions with the encoder's vectors filled in. Each distinct text is encoded once."""
    if encoder is None:
        return sessions
    wanted = (t for s in sessions for t in s.turns if needs_vector(t.text, t.kind, t.embedding))
    texts = list(dict.fromkeys(turn.text or "" for turn in wanted))
    vectors = dict(zip(texts, encode_with(encoder, texts).tolist(), strict=True)) if texts else {}
    return [
        replace(
            session,
            turns=[
                replace(t, embedding=vectors[t.text or ""])
                if needs_vector(t.text, t.kind, t.embedding)
                else t
                for t in session.turns
            ],
        )
        for session in sessions
    ]
