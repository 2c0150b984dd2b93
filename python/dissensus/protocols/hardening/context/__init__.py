"""The context engine: what agents know in common, and which part of it each one is shown."""

from dissensus.protocols.hardening.context.engine import Context
from dissensus.protocols.hardening.context.entries import ContextEntry, Figure, Hit, Kind

__all__ = ["Context", "ContextEntry", "Figure", "Hit", "Kind"]
