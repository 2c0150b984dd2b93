import pytest

pytest.importorskip("langgraph")

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

import dissensus as ds
from dissensus.integrations.langgraph import WITNESS, StuckRouter

THREAD = {"configurable": {"thread_id": "1"}}
TASK = {"messages": [("user", "Deploy the release.")]}


def deploy(host: str) -> str:
    """Deploy."""
    return "Error: no such host" if host == "prod" else f"Deployed to {host}"


def script(hosts):
    calls = [{"name": "deploy", "args": {"host": h}, "id": f"c{n}"} for n, h in enumerate(hosts)]
    replies = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("All done.")]
    return GenericFakeChatModel(messages=iter(replies))


def graph(model, saver):
    router = StuckRouter()
    builder = StateGraph(MessagesState)
    builder.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode([deploy]))
    builder.add_node("selah", router.selah)
    builder.add_edge(START, "agent")
    builder.add_conditional_edges("agent", tools_condition)
    builder.add_conditional_edges("tools", router, {"continue": "agent", "stuck": "selah"})
    builder.add_edge("selah", "agent")
    return builder.compile(checkpointer=saver)


def test_a_loop_interrupts_with_the_reason_that_evaluate_gives():
    state = graph(script(["prod"] * 20), InMemorySaver()).invoke(TASK, THREAD)
    [row] = ds.evaluate([{"messages": state["messages"]}]).to_pylist()
    [pause] = state["__interrupt__"]
    assert (pause.value["reason"], pause.value["turn"]) == (row["reason"], row["stuck_at"])
    assert len(state["messages"]) == 9


def test_a_new_graph_resumes_and_adds_the_guidance_once():
    model, saver = script([*["prod"] * 5, "prod-eu"]), InMemorySaver()
    graph(model, saver).invoke(TASK, THREAD)
    state = graph(model, saver).invoke(Command(resume="The host is prod-eu."), THREAD)
    assert [m.content for m in state["messages"] if m.name == WITNESS] == ["The host is prod-eu."]
    assert state["messages"][-1].content == "All done."


def test_a_loop_that_goes_on_after_guidance_interrupts_again():
    running = graph(script(["prod"] * 20), InMemorySaver())
    running.invoke(TASK, THREAD)
    [pause] = running.invoke(Command(resume="Try again."), THREAD)["__interrupt__"]
    assert pause.value["turns"] == tuple(range(12, 18))


def test_a_resume_without_text_is_asked_again():
    running = graph(script([*["prod"] * 4, "prod-eu"]), InMemorySaver())
    running.invoke(TASK, THREAD)
    assert running.invoke(Command(resume=True), THREAD)["__interrupt__"][0].value["kind"] == "error"
    assert running.invoke(Command(resume="Go on."), THREAD)["messages"][-1].content == "All done."


def test_progress_is_left_alone():
    state = graph(script([f"web-{n}" for n in range(10)]), InMemorySaver()).invoke(TASK, THREAD)
    assert "__interrupt__" not in state


def test_messages_may_be_plain_and_under_any_key():
    router = StuckRouter("chat")
    assert router({"chat": []}) == "continue"
    assert router({"chat": [("ai", "Try the export again.")] * 9}) == "stuck"
    for state in {"messages": []}, {"chat": "Try the export again."}:
        with pytest.raises(ds.InputError, match="no list of messages under the key 'chat'"):
            router(state)
