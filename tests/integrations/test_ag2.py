import asyncio

import pytest

pytest.importorskip("ag2")

from ag2 import Agent, MemoryStream
from ag2.events import ObserverAlert, Severity, ToolCallEvent
from ag2.policies import AlertPolicy
from ag2.testing import TestConfig as Script

from dissensus.integrations.ag2 import StuckObserver

REASON = "Turns 3 to 8 try the same thing and get the same error as in turns 1 and 2."


def deployer(hosts, observer, fails=False):
    tried = []

    def deploy(host: str) -> str:
        tried.append(host)
        if fails:
            raise OSError("Error: no such host")
        return "Error: no such host" if host == "prod" else f"Deployed to {host}"

    calls = [ToolCallEvent("deploy", arguments=f'{{"host": "{host}"}}') for host in hosts]
    script = Script(*calls, "All done.", raise_tool_errors=False)
    options = {"tools": [deploy], "observers": [observer], "assembly": [AlertPolicy()]}
    return Agent("deployer", config=script, **options), tried


def ask(agent):
    async def run():
        stream = MemoryStream()
        reply = await agent.ask("Deploy the release.", stream=stream)
        events = await stream.history.get_events()
        return reply.body, [event for event in events if isinstance(event, ObserverAlert)]

    return asyncio.run(run())


@pytest.mark.parametrize("fails", [False, True])
def test_a_loop_halts_the_agent_with_its_reason(fails):
    agent, tried = deployer(["prod"] * 20, StuckObserver(), fails)
    body, [alert] = ask(agent)
    assert body == f"HALTED: FATAL: {REASON}"
    assert (len(tried), alert.data["kind"]) == (4, "error")


def test_the_same_loop_in_a_second_conversation_halts_too():
    agent, tried = deployer(["prod"] * 20, StuckObserver())
    assert ask(agent)[0] == ask(agent)[0] == f"HALTED: FATAL: {REASON}"
    assert len(tried) == 8


def test_progress_is_left_alone():
    agent, tried = deployer([f"web-{n}" for n in range(12)], StuckObserver())
    assert (ask(agent), len(tried)) == (("All done.", []), 12)


def test_a_warning_comes_once_for_each_run_of_repeats():
    agent, _ = deployer(["prod"] * 9, StuckObserver(Severity.WARNING))
    body, alerts = ask(agent)
    assert (body, [alert.data["turn"] for alert in alerts]) == ("All done.", [8, 16])
