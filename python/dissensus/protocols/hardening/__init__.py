"""The Consensus Hardening Protocol: no decision locks on agreement alone."""

from dissensus.protocols.hardening.context import Context, ContextEntry, Figure
from dissensus.protocols.hardening.decision import Decision
from dissensus.protocols.hardening.events import (
    Attacked,
    Completed,
    Contributed,
    Disclosed,
    Echoed,
    Event,
    Failed,
    Flagged,
    Opened,
    Reframed,
    Reviewed,
    Validated,
)
from dissensus.protocols.hardening.machine import advance, load, save
from dissensus.protocols.hardening.orchestrator import (
    Adversary,
    Agent,
    Brief,
    Panel,
    Partner,
    UnusableReplyError,
    Validator,
)
from dissensus.protocols.hardening.playbooks import Playbook
from dissensus.protocols.hardening.recording import Recording
from dissensus.protocols.hardening.records import (
    Attack,
    Claim,
    Commitment,
    Compression,
    Disclosure,
    Expansion,
    Proposal,
    Role,
    Validation,
)
from dissensus.protocols.hardening.roles import COMPLIANCE, FINANCE, ROLES, STRATEGY
from dissensus.protocols.hardening.rules import State
from dissensus.protocols.hardening.statement import Consequence, Why
from dissensus.protocols.hardening.transitions import TRANSITIONS
from dissensus.protocols.hardening.workflow import Action

__all__ = [
    "COMPLIANCE",
    "FINANCE",
    "ROLES",
    "STRATEGY",
    "TRANSITIONS",
    "Action",
    "Adversary",
    "Agent",
    "Attack",
    "Attacked",
    "Brief",
    "Claim",
    "Commitment",
    "Completed",
    "Compression",
    "Consequence",
    "Context",
    "ContextEntry",
    "Contributed",
    "Decision",
    "Disclosed",
    "Disclosure",
    "Echoed",
    "Event",
    "Expansion",
    "Failed",
    "Figure",
    "Flagged",
    "Opened",
    "Panel",
    "Partner",
    "Playbook",
    "Proposal",
    "Recording",
    "Reframed",
    "Reviewed",
    "Role",
    "State",
    "UnusableReplyError",
    "Validated",
    "Validation",
    "Validator",
    "Why",
    "advance",
    "load",
    "save",
]
