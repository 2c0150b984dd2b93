"""The Consensus Verification Pipeline: emit a claim only if N of M paths state it."""

from dissensus.protocols.verification.pipeline import verify, verify_batch
from dissensus.protocols.verification.verdict import UNKNOWN, Guardrail, Verdict

__all__ = ["UNKNOWN", "Guardrail", "Verdict", "verify", "verify_batch"]
