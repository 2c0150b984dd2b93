import asyncio
import os
import sys

import pytest

pytest.importorskip("mcp")

from mcp import Client, StdioServerParameters

import dissensus as ds
from dissensus.integrations.mcp import create_server
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import Ledger


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.db"


@pytest.fixture
def call(path):
    async def run(tool, arguments):
        async with Client(create_server(path)) as client:
            return await client.call_tool(tool, arguments)

    def call(tool, **arguments):
        result = asyncio.run(run(tool, arguments))
        return result.content[0].text if result.is_error else result.structured_content

    return call


def test_the_command_serves_the_sdks_client_over_stdio(path):
    async def run():
        arguments = ["-m", "dissensus", "mcp", "--ledger", str(path)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            calls = [client.call_tool("resolve_consensus", {"paths": [n, n]}) for n in range(8)]
            return tools, await asyncio.gather(*calls)

    tools, results = asyncio.run(run())
    assert tools == ["resolve_consensus", "log_sovereign_gap", "check_transcript"]
    with Ledger(path) as ledger:
        ids = [result.structured_content["verdict_id"] for result in results]
        assert [Aletheia(ledger)[id].claim for id in ids] == list("01234567")


def test_consensus_is_what_verify_says(call):
    paths = ["0.5", {"result": "1/2", "confidence": 0.9}, "50%", 2, None]
    answer, verdict = call("resolve_consensus", paths=paths), ds.verify(paths)
    assert answer.pop("timestamp").endswith("Z")
    assert answer == {
        "success": True,
        "action": "resolve_consensus",
        "result": "CONSENSUS",
        "paths_count": 5,
        "threshold": 3,
        "claim": verdict.claim,
        "supporters": [0, 1, 2],
        "agreement": 0.6,
        "sovereign_gap": verdict.sovereign_gap,
        "explanation": verdict.explain(),
        "verdict_id": "verdict-1",
    }


@pytest.mark.parametrize(
    ("paths", "threshold"), [(["red", "green", "blue"], 3), (["4", "4", "5"], 3), ([], None)]
)
def test_paths_are_compared_and_not_merely_counted(call, paths, threshold):
    answer = call("resolve_consensus", paths=paths, threshold=threshold)
    assert (answer["result"], answer["claim"]) == ("UNKNOWN", None)


def test_a_gap_is_kept_in_the_ledger(call, path):
    answer = call("log_sovereign_gap", gap_description="Sure of a wrong date", severity="High")
    assert (answer["success"], answer["status"]) == (True, "recorded")
    with Ledger(path) as ledger:
        assert ledger.last(answer["gap_id"]).data["description"] == "Sure of a wrong date"


def test_a_transcript_is_checked_for_loops(call, path):
    answer = call("check_transcript", messages=[{"role": "user", "content": "Try it again."}] * 9)
    assert (answer["stuck"], answer["stuck_kind"], answer["turns"]) == (True, "verbatim", 9)
    assert call("check_transcript", messages=["What is 2 + 2?", "4"])["stuck"] is False
    assert not path.exists()


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("resolve_consensus", {"paths": ["a"], "threshold": 0}, "1 or more"),
        ("resolve_consensus", {"paths": [{"result": "a", "confidence": 90}]}, "from 0 to 1"),
        ("resolve_consensus", {"paths": ["a", "a", "b"], "quorum": 3}, "no argument 'quorum'"),
        ("resolve_consensus", {"paths": ["a", None], "threshold": 1.0}, "valid integer"),
        ("resolve", {"paths": []}, "Unknown tool"),
        ("log_sovereign_gap", {"gap_description": " ", "severity": "low"}, "needs a description"),
        ("check_transcript", {"messages": ["A: Again?\nB: No.\n" * 9]}, "give each turn"),
        ("check_transcript", {"messages": []}, "nothing to judge"),
        ("check_transcript", {"messages": [{"said": "hello"}]}, "no text"),
    ],
)
def test_mistakes_are_tool_errors_with_their_cause(call, tool, arguments, cause):
    assert cause in call(tool, **arguments)


def test_nothing_is_acknowledged_that_could_not_be_recorded(call, path):
    path.mkdir()
    assert "cannot open the ledger" in call("resolve_consensus", paths=["4", "4"])
