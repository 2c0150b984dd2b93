"""AG2's event log, from version 1. Earlier versions write chat messages."""

from typing import Any

from dissensus.logs.fields import Record, as_text, get


def translate(event: Record) -> Record | None:
    package, _, name = as_text(event.get("type")).rpartition(".")
    if not package.startswith("ag2."):
        return None
    data = event.get("data")
    if name == "ModelRequest":
        return {"role": "user", "content": _texts(get(data, "parts"))}
    if name == "HumanMessage":
        return {"role": "user", "content": get(data, "content")}
    if name == "ModelResponse":
        content, calls = get(data, "message.content"), get(data, "tool_calls.calls")
        return {"role": "assistant", "content": content, "tool_calls": calls}
    if name in ("ToolResultEvent", "ToolErrorEvent"):
        content = _texts(get(data, "result.data.parts")) or get(data, "error.message")
        return {"role": "tool", "name": get(data, "name"), "content": content}
    return {}  # The other events say the same again, or are bookkeeping.


def _texts(parts: Any) -> Any:
    if not isinstance(parts, list):
        return parts
    return [get(part, "content") or get(part, "data") or get(part, "url") or "" for part in parts]
