"""The four protocols, run with language models."""

from dissensus.agents.agon import Verify
from dissensus.agents.client import Client, EndpointError, Reply, Request
from dissensus.agents.driver import Progress
from dissensus.agents.endpoint import Endpoint
from dissensus.agents.runs import Run, recorded_plan, replay, run
from dissensus.agents.usage import Budget, BudgetError, Usage

__all__ = [
    "Budget",
    "BudgetError",
    "Client",
    "Endpoint",
    "EndpointError",
    "Progress",
    "Reply",
    "Request",
    "Run",
    "Usage",
    "Verify",
    "recorded_plan",
    "replay",
    "run",
]
