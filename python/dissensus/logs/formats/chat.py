"""Messages with a role and content: OpenAI, Anthropic, AG2, Inspect and GenAI spans.

The other formats are translated to this one, so it alone decides what becomes a turn.
"""

import zlib
from typing import Any

from dissensus.errors import InputError
from dissensus.logs.documents import parse
from dissensus.logs.fields import Record, as_name, as_text, known
from dissensus.sessions import Kind, Turn

ROLE_KINDS: dict[str, Kind] = {
    "system": "prompt",
    "developer": "prompt",
    "tool": "tool_result",
    "function": "tool_result",
}
_BODY = frozenset({"content", "parts", "contents", "tool_calls", "function_call", "refusal"})
_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call"})
_RESULTS = ("tool_result", "tool_call_response", "function_result", "_output")
_THOUGHTS = frozenset({"thinking", "redacted_thinking", "reasoning", "text_reasoning"})


def translate(message: Record) -> Record | None:
    if "role" in message:
        return None if _BODY.isdisjoint(message) else message
    # The Responses API lists calls, results and reasoning beside the messages.
    if "call_id" in message or message.get("type") == "reasoning":
        return {"role": "assistant", "content": [message]}
    return None


class Transcript:
    """Collects turns. A call is `name arguments`, and a result is spoken by its tool."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._tools: dict[str, str] = {}  # By call id.
        self._last_tool = ""

    def add(self, message: Record) -> None:
        role = as_name(message.get("role")).lower()
        speaker = as_name(known(message, "speaker"))
        kind = ROLE_KINDS.get(role, "message")
        content = message.get("content") or message.get("parts") or message.get("contents")
        if kind == "tool_result":
            self._results(message, speaker, content)
            return
        if message.get("repeats_results") and self.turns and self.turns[-1].kind == "tool_result":
            return
        calls = message.get("tool_calls") or []
        if isinstance(calls, str):  # A table's cell.
            calls = parse(calls)
        if not isinstance(calls, list):
            raise InputError("tool_calls is not a list")
        if legacy := message.get("function_call"):
            calls = calls or [legacy]
        if isinstance(content, list):
            self._parts(speaker, kind, content, listed_calls=bool(calls))
        elif (text := as_text(content or message.get("refusal"))) or not calls:
            self.turns.append(Turn(speaker=speaker, text=text, kind=kind))
        for call in calls:
            self._call(speaker, call)

    def _parts(self, speaker: str, kind: Kind, parts: list[Any], *, listed_calls: bool) -> None:
        texts: list[str] = []
        for part in [*parts, None]:
            type_ = _type(part)
            if part is not None and type_ not in _CALLS and not type_.endswith(_RESULTS):
                texts.append(_text(part))
                continue
            if text := "\n".join(filter(None, texts)):
                self.turns.append(Turn(speaker=speaker, text=text, kind=kind))
            texts.clear()
            if type_.endswith(_RESULTS):
                self._result(part, "tool", _first(part, "content", "response", "result", "output"))
            elif part is not None and not listed_calls:  # LangChain keeps calls in both places.
                self._call(speaker, part)

    def _call(self, speaker: str, call: Any) -> None:
        if not isinstance(call, dict):
            raise InputError("a tool call is not an object")
        inner = _first(call, "function", "custom")
        details = inner if isinstance(inner, dict) else call
        name = as_name(details.get("name") or inner)
        self._tools[as_name(_first(call, "call_id", "id"))] = self._last_tool = name
        arguments = as_text(_first(details, "arguments", "args", "input"))
        self.turns.append(Turn(speaker=speaker, text=f"{name} {arguments}", kind="tool_call"))

    def _results(self, message: Record, speaker: str, content: Any) -> None:
        if isinstance(responses := message.get("tool_responses"), list):  # AG2
            for response in responses:
                self._result(response, speaker, _first(response, "content"))
        elif isinstance(content, list) and any(_type(p).endswith(_RESULTS) for p in content):
            self._parts(speaker, "tool_result", content, listed_calls=False)
        else:
            self._result(message, speaker, content or _first(message, "content", "error"))

    def _result(self, result: Any, speaker: str, content: Any) -> None:
        call = _first(result, "tool_call_id", "tool_use_id", "call_id", "id")
        called = None if call is None else self._tools.get(as_name(call))
        name = called or as_name(_first(result, "name", "function")) or speaker
        if name == "tool":  # Some recorders lose the call's id.
            name = self._last_tool or name
        if isinstance(content, list):
            content = "\n".join(filter(None, map(_text, content)))
        self.turns.append(Turn(speaker=name, text=as_text(content), kind="tool_result"))


def _first(record: Any, *keys: str) -> Any:
    if isinstance(record, dict):
        for key in keys:
            if record.get(key) is not None:
                return record[key]
    return None


def _type(part: Any) -> str:
    return as_text(_first(part, "type"))


def _text(part: Any) -> str:
    type_ = _type(part)
    if type_ in _THOUGHTS:  # The group never heard them.
        return ""
    if isinstance(text := _first(part, "text", "refusal"), str):
        return text
    if type_ == "text":
        return as_text(part.get("content"))
    if any(medium in type_ for medium in ("image", "audio", "video", "file", "document", "blob")):
        # Two different screenshots must not look like one blank turn said twice.
        return f"[{type_} {zlib.crc32(as_text(part).encode()):08x}]"
    return as_text(part)
