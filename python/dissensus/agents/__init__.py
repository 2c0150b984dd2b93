"""The four protocols, run with language models."""

from dissensus.agents.agon import Verify
from dissensus.agents.brainstorm import Brainstorm
from dissensus.agents.client import Client, EndpointError, Reply, Request
from dissensus.agents.driver import Progress
from dissensus.agents.endpoint import Endpoint
from dissensus.agents.hardening import Harden
from dissensus.agents.runs import Run, recorded_plan, replay, run
from dissensus.agents.synthesis import Synthesis
from dissensus.agents.usage import Budget, BudgetError, Usage

__all__ = [
    "Brainstorm",
    "Budget",
    "BudgetError",
    "Client",
    "Endpoint",
    "EndpointError",
    "Harden",
    "Progress",
    "Reply",
    "Request",
    "Run",
    "Synthesis",
    "Usage",
    "Verify",
    "recorded_plan",
    "replay",
    "run",
]
