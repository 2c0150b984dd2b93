"""Recordings of version 1, made with scripted replies, must keep replaying."""

from pathlib import Path

import pytest

from dissensus.agents import replay

STATUSES = {
    "verify": "verified",
    "synthesis": "converged",
    "brainstorm": "undecided",
    "harden": "LOCKED",
}


@pytest.mark.parametrize("protocol", STATUSES)
def test_version_1(protocol):
    sample = Path(__file__).parent / "samples" / f"{protocol}-1.jsonl"
    assert replay(sample).result.status == STATUSES[protocol]
