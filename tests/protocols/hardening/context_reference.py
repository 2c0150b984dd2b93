"""A context that looks at every entry, every time, in float64."""

from dataclasses import dataclass

import numpy as np

from dissensus import encode
from dissensus.protocols.hardening.context import ContextEntry
from dissensus.protocols.hardening.wording import keywords, repeats

WEEK = 7 * 24 * 3600


@dataclass
class Kept:
    entry: ContextEntry
    written: float
    importance: float
    reads: int = 0


class SlowContext:
    def __init__(self, encoder, ttl):
        self.encoder, self.ttl, self.kept = encoder, ttl, []

    def live(self, now):
        return [
            kept
            for kept in self.kept
            if kept.entry.kind in ("evidence", "decision")
            or kept.importance >= 0.6
            or kept.reads >= 3
            or now < kept.written + self.ttl
        ]

    def twins(self, entry, now):
        return [
            kept
            for kept in self.live(now)
            if kept.entry.kind == entry.kind and repeats(kept.entry.text, entry.text, self.encoder)
        ]

    def relevance(self, query, text):
        """None where the two have nothing to do with each other."""
        if self.encoder:
            a, b = np.asarray(self.encoder.encode([query, text]), float)
        else:
            a, b = encode([" ".join(keywords(t)) for t in (query, text)]).astype(float)
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        matches = cosine >= 0.1 if self.encoder else set(keywords(query)) & set(keywords(text))
        return max(cosine, 0) if matches else None

    def scores(self, query, now):
        return {
            kept.entry.id: 0.5 * relevance
            + 0.2 * 0.5 ** ((now - kept.written) / WEEK)
            + 0.1 * min(kept.reads / 10, 1)
            + 0.2 * kept.importance
            for kept in self.live(now)
            if (relevance := self.relevance(query, kept.entry.text)) is not None
        }
