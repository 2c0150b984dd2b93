"""AutoGen AgentChat: messages, events, model contexts and saved state."""

from typing import Any

from dissensus.logs.fields import Record, as_text, get

_RESULTS = frozenset({"ToolCallExecutionEvent", "FunctionExecutionResultMessage"})
_SPOKEN_EVENTS = _RESULTS | {"ToolCallRequestEvent", "CodeGenerationEvent", "CodeExecutionEvent"}


def translate(message: Record) -> Record | None:
    type_ = message.get("type")
    if not isinstance(type_, str) or not type_.partition("[")[0].endswith(("Message", "Event")):
        return None
    if "source" not in message and "content" not in message:
        return None
    name, content = message.get("source"), message.get("content")
    if type_.endswith("Event") and type_ not in _SPOKEN_EVENTS:
        return {}  # Streamed chunks, thoughts and bookkeeping.
    if type_ == "CodeExecutionEvent":
        return {"role": "tool", "name": name, "content": get(message, "result.output")}
    if type_ in _RESULTS:
        return {"role": "tool", "name": name, "tool_responses": content}
    if isinstance(content, list):
        if all(isinstance(part, dict) and "arguments" in part for part in content):
            return {"role": "assistant", "name": name, "tool_calls": content}
        content = [
            part if isinstance(part, str) else {"type": "image", "of": part} for part in content
        ]
    return {
        "role": "system" if type_ == "SystemMessage" else "assistant",
        "name": name,
        "content": content,
        "repeats_results": type_ == "ToolCallSummaryMessage",
    }


def saved_messages(state: Record) -> list[Any] | None:
    """The conversation in a saved team or agent.

    Every member of a team keeps a copy of it; the manager's thread is the whole one.
    """
    if not as_text(state.get("type")).endswith("State"):
        return None
    members = state.get("agent_states")
    threads = [
        get(member, "message_thread") or get(member, "llm_context.messages")
        for member in (members.values() if isinstance(members, dict) else [state])
    ]
    return max((thread for thread in threads if isinstance(thread, list)), key=len, default=[])
