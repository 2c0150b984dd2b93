"""The Adversarial Synthesis Loop: a proposal, an opposition and a synthesis, round after round."""

from dissensus.protocols.synthesis.agents import play, soul_vector
from dissensus.protocols.synthesis.batch import BatchResult, replay, run_batch
from dissensus.protocols.synthesis.config import Config, Thresholds
from dissensus.protocols.synthesis.economy import StakeError
from dissensus.protocols.synthesis.events import (
    Action,
    Decision,
    Decline,
    Event,
    Flag,
    Opposition,
    Proposal,
    Synthesis,
    Tick,
    Unparseable,
)
from dissensus.protocols.synthesis.positions import Constitution, Position
from dissensus.protocols.synthesis.session import SynthesisSession
from dissensus.protocols.synthesis.state import (
    TRANSITIONS,
    Cause,
    Outcome,
    Request,
    Result,
    Roles,
    Stage,
)
from dissensus.protocols.synthesis.thresholds import measure_thresholds

__all__ = [
    "TRANSITIONS",
    "Action",
    "BatchResult",
    "Cause",
    "Config",
    "Constitution",
    "Decision",
    "Decline",
    "Event",
    "Flag",
    "Opposition",
    "Outcome",
    "Position",
    "Proposal",
    "Request",
    "Result",
    "Roles",
    "Stage",
    "StakeError",
    "Synthesis",
    "SynthesisSession",
    "Thresholds",
    "Tick",
    "Unparseable",
    "measure_thresholds",
    "play",
    "replay",
    "run_batch",
    "soul_vector",
]
