import asyncio

import pytest

pytest.importorskip("agent_framework_orchestrations")

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    Content,
    FunctionInvocationLayer,
    Message,
)
from agent_framework.orchestrations import GroupChatBuilder, HandoffBuilder

from dissensus.integrations.agent_framework import StuckTermination


class Script(BaseChatClient):
    def __init__(self, replies):
        super().__init__()
        self.replies, self.calls = replies, 0

    async def _inner_get_response(self, *, messages, stream, options, **kwargs):
        self.calls += 1
        return ChatResponse(messages=[Message("assistant", [self.replies[self.calls - 1]])])


def chat(first, second, condition):
    """The number of model calls that a group chat makes."""
    scripts = {"writer": Script(first), "critic": Script(second)}
    workflow = GroupChatBuilder(
        participants=[Agent(script, name=name) for name, script in scripts.items()],
        selection_func=lambda state: list(scripts)[state.current_round % 2],
        termination_condition=condition,
        max_rounds=10,
    ).build()

    async def run():
        await workflow.run("Write the summary.")

    asyncio.run(run())
    return sum(script.calls for script in scripts.values())


def test_a_loop_ends_the_chat_and_progress_does_not(looping, progressing):
    stuck = StuckTermination()
    assert chat(*looping, stuck) == 6
    assert stuck.alarm.reason == "Turns 3 to 6 repeat turns 1 and 2 word for word."
    assert chat(*progressing, stuck) == 10
    assert stuck.alarm is None


def test_calls_are_compared_without_their_ids_or_the_thoughts_before_them():
    conversation = []
    for n in range(4):
        thought = Content.from_text_reasoning(text=f"Idea {n}")
        call = Content.from_function_call(f"c{n}", "deploy", arguments={"host": "prod"})
        result = Content.from_function_result(f"c{n}", result="Error: no such host")
        conversation += [Message("assistant", [thought, call]), Message("tool", [result])]
    stuck = StuckTermination()
    assert not stuck(conversation[:6])
    assert stuck(conversation)
    assert (stuck.alarm.kind, stuck.alarm.turn) == ("error", 7)


class Passes(FunctionInvocationLayer, ChatMiddlewareLayer, Script):
    """Hands every task to another agent."""

    async def _inner_get_response(self, **_):
        self.calls += 1
        target = self.replies[self.calls - 1]
        call = Content.from_function_call(f"{target}{self.calls}", f"handoff_to_{target}")
        return ChatResponse(messages=[Message("assistant", ["That is not for my team.", call])])


def test_a_task_that_is_handed_back_and_forth_ends():
    scripts = {
        "billing": Passes(replies=["support"] * 9),
        "support": Passes(replies=["billing"] * 9),
    }
    options = {"require_per_service_call_history_persistence": True}
    agents = [Agent(script, name=name, id=name, **options) for name, script in scripts.items()]
    stuck = StuckTermination()
    builder = HandoffBuilder(participants=agents, termination_condition=stuck)

    async def run():
        await builder.with_start_agent(agents[0]).build().run("Refund my order.")

    asyncio.run(run())
    assert [script.calls for script in scripts.values()] == [3, 3]
    assert stuck.alarm.reason.startswith("Turns 3 to")
