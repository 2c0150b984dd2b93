"""ShareGPT: `from` and `value`, with the tool roles that fine-tuning sets added."""

from dissensus.logs.fields import Record, as_name


def translate(message: Record) -> Record | None:
    if "from" not in message or "value" not in message:
        return None
    role, value = as_name(message["from"]), message["value"]
    if role == "function_call":
        return {"role": "gpt", "tool_calls": [{"name": role, "arguments": value}]}
    is_result = role in ("observation", "function_response")
    return {"role": "tool" if is_result else role, "name": role, "content": value}
