"""CrewAI's `output_log_file`: an entry when a task starts, and one when it ends."""

from dissensus.logs.fields import Record


def translate(entry: Record) -> Record | None:
    if not {"task_name", "task", "agent", "status"} <= entry.keys():
        return None
    if entry["status"] == "started":
        return {"role": "system", "name": entry["agent"], "content": entry["task"]}
    output = entry.get("output", entry.get("error"))
    return {"role": "assistant", "name": entry["agent"], "content": output}
