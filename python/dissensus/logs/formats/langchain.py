"""LangChain and LangGraph: `model_dump`, `messages_to_dict`, `dumpd`, state and checkpoints."""

from typing import Any

from dissensus.logs.fields import Record, as_text, get

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
    "chat": "user",
}


def translate(message: Record) -> Record | None:
    type_ = message.get("type")
    if type_ == "constructor" and isinstance(path := message.get("id"), list) and path:
        type_, body = path[-1], message.get("kwargs")
    else:
        body = message.get("data", message)
    if not isinstance(type_, str) or not isinstance(body, dict) or "content" not in body:
        return None
    role = _ROLES.get(type_.removesuffix("Chunk").removesuffix("Message").lower())
    if role is None:
        return None
    return {
        "role": body.get("role") or role,
        "name": body.get("name"),
        "content": body["content"],
        "tool_call_id": body.get("tool_call_id"),
        "tool_calls": body.get("tool_calls") or get(body, "additional_kwargs.tool_calls"),
        "function_call": get(body, "additional_kwargs.function_call"),
    }


def saved_messages(state: Record) -> list[Any] | None:
    for holder in ("values", "channel_values"):
        if holder in state and isinstance(messages := get(state[holder], "messages"), list):
            return messages
    return None


def thread_id(state: Record) -> str:
    return as_text(get(state.get("config"), "configurable.thread_id"))
