"""The four protocols, run with language models."""

from typing import TYPE_CHECKING

from dissensus.agents.client import Client, EndpointError, Reply, Request
from dissensus.agents.driver import Progress
from dissensus.agents.endpoint import Endpoint
from dissensus.agents.plan import plan_type
from dissensus.agents.runs import Run, recorded_plan, replay, run
from dissensus.agents.usage import Budget, BudgetError, Usage

if TYPE_CHECKING:
    from dissensus.agents.agon import Verify
    from dissensus.agents.brainstorm import Brainstorm
    from dissensus.agents.hardening import Harden
    from dissensus.agents.synthesis import Synthesis
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'dissensus.agents' has no attribute {name!r}")
        return plan_type(name.lower())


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
