"""Tries a proposal's code: Bandit reads it, and then bubblewrap runs it. Nothing runs it bare."""

from dissensus.sandbox.limits import Limits
from dissensus.sandbox.runner import Sandbox

__all__ = ["Limits", "Sandbox"]
