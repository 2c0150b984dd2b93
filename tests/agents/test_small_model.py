"""All four protocols against a real model, which is far too small to reason.

DISSENSUS_LLAMA_SERVER=path/to/llama-server make test-all TESTS=tests/agents/test_small_model.py
"""

import json
import os

import pytest

import dissensus as ds
from tests.agents.small_model import MODEL, serving

HARDEN = ["harden", "Should we invest $4M in a new enterprise tier?"]
FRAME = [
    *("--current-state", "We sell one plan to small firms."),
    *("--goal-state", "We also sell to large firms."),
    *("--scope", "Next year."),
    *("--stakes", "A third of our cash."),
]
UNLOCKED = {"HALT", "UNRESOLVED", "REFRAME_REQUIRED", "REQUIRES_HUMAN_VERIFICATION"}
# The command, the tokens for one reply, and the endings that claim nothing.
RUNS = {
    "verify": (["verify", "What is 4817 times 362?"], 120, {"unknown"}),
    "synthesis": (["synthesis", "Should voting be compulsory?"], 200, {"selah"}),
    "harden-bare": (HARDEN, 600, UNLOCKED),
    "harden-framed": ([*HARDEN, *FRAME], 600, UNLOCKED),
    "brainstorm": (
        ["brainstorm", "How can a clinic cut its queue?", "--rounds", 2],
        300,
        {"undecided"},
    ),
}


@pytest.fixture(scope="module")
def url():
    if not (program := os.environ.get("DISSENSUS_LLAMA_SERVER")):
        pytest.skip("set DISSENSUS_LLAMA_SERVER to llama.cpp's llama-server to try a real model")
    for module in ("openai", "gguf", "huggingface_hub", "safetensors"):
        pytest.importorskip(module)
    with serving(program) as url:
        yield url


@pytest.mark.parametrize("name", RUNS)
def test_it_ends_honestly_and_replays(url, run_cli, record, name):
    arguments, reply_tokens, honest = RUNS[name]
    server = ["--model", MODEL, "--base-url", url, "--timeout", 3600]
    options = ["--reply-tokens", reply_tokens, "--record", record, "--json"]
    done = run_cli("run", *arguments, *server, *options)
    assert done.returncode == 0, done.stderr
    ended, replayed = json.loads(done.stdout), run_cli("run", "replay", record)
    print(replayed.stdout)
    assert ended["status"] in honest
    assert replayed.returncode == 0, replayed.stderr
    assert ds.evaluate([record])["error"].to_pylist() == [None]
