import asyncio

import pytest

pytest.importorskip("autogen_ext")

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TerminatedException, TerminationCondition
from autogen_agentchat.conditions import MaxMessageTermination
from autogen_agentchat.messages import TextMessage
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import FunctionCall
from autogen_core.models import CreateResult, RequestUsage
from autogen_ext.models.replay import ReplayChatCompletionClient

import dissensus as ds
from dissensus.integrations.autogen import StuckTermination

ABLE = {"function_calling": True, "vision": False, "json_output": False, "family": "unknown"}


def agent(name, replies, **options):
    client = ReplayChatCompletionClient(replies, model_info={**ABLE, "structured_output": False})
    return AssistantAgent(name, client, **options)


def team(first, second, condition):
    members = [agent("writer", first), agent("critic", second)]
    return RoundRobinGroupChat(members, termination_condition=condition | MaxMessageTermination(11))


def test_a_loop_stops_the_team_and_the_alarm_outlives_the_reset(looping):
    stuck = StuckTermination()
    result = asyncio.run(team(*looping, stuck).run(task="Write the summary."))
    [row] = ds.evaluate([{"messages": result.messages}]).to_pylist()
    assert result.stop_reason == stuck.alarm.reason == row["reason"]
    assert len(result.messages) == row["stuck_at"] + 1
    assert not stuck.terminated


def test_the_next_run_starts_afresh(looping, progressing):
    stuck = StuckTermination()
    asyncio.run(team(*looping, stuck).run(task="Write the summary."))
    result = asyncio.run(team(*progressing, stuck).run(task="Write the summary."))
    assert result.stop_reason.startswith("Maximum number of messages")
    assert stuck.alarm is None


def test_a_failing_tool_is_a_loop():
    def deploy(host: str) -> str:
        """Deploy."""
        return "Error: no such host"

    usage = RequestUsage(prompt_tokens=0, completion_tokens=0)
    calls = [[FunctionCall(f"c{n}", '{"host": "prod"}', "deploy")] for n in range(20)]
    script = [
        CreateResult(finish_reason="function_calls", content=call, usage=usage, cached=False)
        for call in calls
    ]
    stuck = StuckTermination()
    alone = RoundRobinGroupChat([agent("ops", script, tools=[deploy])], termination_condition=stuck)
    asyncio.run(alone.run(task="Deploy."))
    assert (stuck.alarm.kind, stuck.alarm.turn) == ("error", 8)


def test_it_must_be_reset_after_a_stop():
    stuck, again = StuckTermination(), [TextMessage(source="a", content="Try the export again.")]
    assert asyncio.run(stuck(again * 9)).content == stuck.alarm.reason
    with pytest.raises(TerminatedException):
        asyncio.run(stuck(again))


def test_a_saved_component_keeps_its_profile():
    profile = ds.Profile(encoder="hashing-1", threshold=0.9, similarity=0.8)
    saved = StuckTermination(profile=profile).dump_component()
    assert TerminationCondition.load_component(saved).dump_component() == saved
    assert saved.config["profile"]["threshold"] == 0.9
