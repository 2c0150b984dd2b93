"""OpenTelemetry spans (GenAI and OpenInference conventions), reduced to what was said."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from dissensus.errors import InputError
from dissensus.logs.documents import parse
from dissensus.logs.fields import Record, as_name, as_text, get
from dissensus.logs.formats.chat import Transcript
from dissensus.logs.formats.traces import Span
from dissensus.sessions import Turn

_ENVELOPES = ("resourceSpans", "resource_spans", "batches", "spans")
_NESTS = (*_ENVELOPES, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_SESSIONS = ("session.id", "gen_ai.conversation.id")
_TOOL_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value")
_TOOL_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", "output.value")
_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}
# OpenInference wraps each level of a message in one more name.
_WRAPPERS = frozenset({"message", "tool_call", "message_content"})
_HIDDEN = "__REDACTED__"


def holds_spans(record: Record) -> bool:
    if "attributes" in record and _trace(record) is not None:
        return True
    return any(isinstance(record[key], list) for key in record.keys() & _ENVELOPES)


def spans_in(record: Any, session_field: str | None) -> Iterator[Span]:
    if not isinstance(record, dict):
        raise InputError("a span is not an object")
    nests = [record[key] for key in _NESTS if isinstance(record.get(key), list)]
    for nest in nests:
        for inner in nest:
            yield from spans_in(inner, session_field)
    if not nests and _trace(record) is not None:
        try:
            yield _span(record, session_field)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            # Spans are free-form. A malformed one fails its own trace, and no other.
            cause = error if isinstance(error, InputError) else f"it is malformed ({error!r})"
            problem = f"span {as_text(record.get('name'))!r}: {cause}"
            yield Span(trace=as_name(_trace(record)), problem=problem)


def _trace(span: Record) -> Any:
    return span.get("traceId") or span.get("trace_id") or get(span.get("context"), "trace_id")


def _one_of(record: Record, *paths: str) -> Any:
    return next((value for path in paths if (value := get(record, path)) is not None), None)


def _span(record: Record, session_field: str | None) -> Span:
    found = _attributes(record)
    events = [
        (as_text(get(event, "name")), _attributes(event))
        for event in record.get("events") or record.get("span_events") or ()
    ]
    for name, details in events:
        if name.startswith(("gen_ai.client.", "gen_ai.content.")):
            found |= details
    kind = as_text(found.get("gen_ai.operation.name") or found.get("openinference.span.kind"))
    sessions = (session_field,) if session_field else _SESSIONS
    span = Span(
        trace=as_name(_trace(record)),
        id=as_name(_one_of(record, "spanId", "span_id", "context.span_id")),
        parent=as_name(_one_of(record, "parentSpanId", "parent_id", "parent.span_id")),
        name=as_text(record.get("name")),
        start=_time(_one_of(record, "startTimeUnixNano", "start_time")),
        end=_time(_one_of(record, "endTimeUnixNano", "end_time")),
        session=as_name(next(filter(None, map(found.get, sessions)), None)),
        agent=as_name(found.get("gen_ai.agent.name") or found.get("agent.name")),
    )
    if kind in ("execute_tool", "TOOL"):
        span.role, span.outputs = "tool", _tool_turns(found, span.name)
    elif kind in ("LLM", "invoke_agent") or "openinference.span.kind" not in found:
        span.role = "agent" if kind == "invoke_agent" else "model"
        span.inputs, span.outputs = _model_turns(found, events)
    elif kind == "AGENT" and "graph.node.id" in found:
        span.role, span.agent = "agent", span.agent or as_name(found["graph.node.id"])
    if not span.agent and "langgraph_node" in as_text(found.get("metadata")):
        span.agent = as_name(get(_json(found["metadata"]), "langgraph_node"))
    return span


def _attributes(holder: Any) -> Record:
    found = get(holder, "attributes") or {}
    if isinstance(found, list):  # OTLP
        found = {pair["key"]: _value(pair.get("value")) for pair in found}
    return {key: value for key, value in found.items() if value != _HIDDEN}


def _value(value: Any) -> Any:
    if not value:
        return None
    [(kind, inner)] = value.items()
    if kind == "arrayValue":
        return [_value(item) for item in inner.get("values", ())]
    if kind == "kvlistValue":
        return {pair["key"]: _value(pair.get("value")) for pair in inner.get("values", ())}
    return inner


def _time(value: Any) -> int:
    if isinstance(value, str) and not value.isdigit():
        value = datetime.fromisoformat(value)
    return round(value.timestamp() * 1e6) * 1000 if isinstance(value, datetime) else int(value or 0)


def _json(value: Any) -> Any:
    """Attributes hold structure as JSON text, and plain text as itself."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return parse(value)
        except InputError:
            pass
    return value


def _tool_turns(found: Record, span_name: str) -> list[Turn]:
    name = as_name(found.get("gen_ai.tool.name") or found.get("tool.name")) or span_name
    turns = []
    if (arguments := _one_of(found, *_TOOL_ARGUMENTS)) is not None:
        turns.append(
            Turn(speaker="assistant", text=f"{name} {as_text(arguments)}", kind="tool_call")
        )
    if (result := _one_of(found, *_TOOL_RESULTS)) is not None:
        turns.append(Turn(speaker=name, text=as_text(result), kind="tool_result"))
    return turns


def _model_turns(found: Record, events: list[tuple[str, Record]]) -> tuple[list[Turn], list[Turn]]:
    inputs = (
        _listed(found, "gen_ai.input.messages")
        or _numbered(found, "llm.input_messages.")
        or _numbered(found, "gen_ai.prompt.")
        or _listed(found, "gen_ai.prompt")
        or [
            {"role": _MESSAGE_EVENTS[name], **details, "content": _json(details.get("content"))}
            for name, details in events
            if name in _MESSAGE_EVENTS
        ]
    )
    outputs = (
        _listed(found, "gen_ai.output.messages")
        or _numbered(found, "llm.output_messages.")
        or _numbered(found, "gen_ai.completion.")
        or _listed(found, "gen_ai.completion")
        or [_answer(details.get("message")) for name, details in events if name == "gen_ai.choice"]
        or [_answer(found.get("gen_ai.output"))]
    )
    transcript = Transcript()
    for message in inputs:
        transcript.add(message)
    sent = len(transcript.turns)
    for message in outputs:
        transcript.add({"role": "assistant", **message})
    # Without capture, instrumentations still record the roles.
    turns = transcript.turns
    return [turn for turn in turns[:sent] if turn.text], [
        turn for turn in turns[sent:] if turn.text
    ]


def _listed(found: Record, key: str) -> list[Record]:
    messages = _json(found.get(key)) or []
    if isinstance(messages, str):
        if messages.startswith("[{"):
            raise InputError(f"{key} is cut off; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")
        return [{"role": "user" if "prompt" in key or "input" in key else "", "content": messages}]
    return list(messages) if isinstance(messages, list) else [messages]


def _answer(output: Any) -> Record:
    value = _json(output)
    if isinstance(value, list) and value and all(get(call, "tool.name") for call in value):
        calls = [{"name": call["tool.name"], "args": call.get("tool.args")} for call in value]
        return {"tool_calls": calls}  # As any-agent writes them.
    if isinstance(value, dict) and "role" in value:
        return value
    return {"content": value if isinstance(value, list) else output}


def _numbered(found: Record, prefix: str) -> list[Record]:
    """Messages that were flattened to keys such as `prefix.0.tool_calls.1.name`."""
    tree: dict[Any, Any] = {}
    for key, value in found.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdigit():
            *path, leaf = (s for s in key.removeprefix(prefix).split(".") if s not in _WRAPPERS)
            branch = tree
            for step in path:
                branch = branch.setdefault(int(step) if step.isdigit() else step, {})
            branch[leaf] = value
    return _with_lists(tree) or []


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(isinstance(key, int) for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree)]
    return {key: _with_lists(value) for key, value in tree.items()}
