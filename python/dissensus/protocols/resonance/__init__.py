"""The Resonance Hybrid Protocol: govern a brainstorm as little as possible."""

from dissensus.protocols.resonance.batch import replay
from dissensus.protocols.resonance.brainstorm import Brainstorm
from dissensus.protocols.resonance.claustrum import Claustrum, Reading
from dissensus.protocols.resonance.governors import Calibration
from dissensus.protocols.resonance.messages import (
    Answer,
    Attack,
    Card,
    Fork,
    Item,
    Proposal,
    Reply,
    Request,
    Ruling,
    Salvage,
)
from dissensus.protocols.resonance.results import Result
from dissensus.protocols.resonance.roles import ROLES
from dissensus.protocols.resonance.setups import Setup
from dissensus.protocols.resonance.stages import TRANSITIONS

__all__ = [
    "ROLES",
    "TRANSITIONS",
    "Answer",
    "Attack",
    "Brainstorm",
    "Calibration",
    "Card",
    "Claustrum",
    "Fork",
    "Item",
    "Proposal",
    "Reading",
    "Reply",
    "Request",
    "Result",
    "Ruling",
    "Salvage",
    "Setup",
    "replay",
]
