"""Shorthand for writing sessions. A turn is (speaker, text, kind)."""

import json
import random
import uuid

from dissensus import Monitor, Session, Turn


def talk(speakers, *texts):
    """Messages, with the speakers taking turns."""
    names = speakers.split()
    return [(names[i % len(names)], text, "message") for i, text in enumerate(texts)]


def use(tool, arguments, result):
    """One call of a tool, and its result."""
    shown = result if isinstance(result, str) else json.dumps(result)
    return [("agent", f"{tool} {json.dumps(arguments)}", "tool_call"), (tool, shown, "tool_result")]


def say(text):
    return talk("agent", text)


def each(items, step):
    return [turn for item in items for turn in step(item)]


def uid(seed):
    return str(uuid.UUID(int=random.Random(seed).getrandbits(128), version=4))


def clock(step):
    return f"14:{7 + step * 37 // 60:02}:{step * 37 % 60:02}"


def as_session(turns, id=None):
    return Session(id=id, turns=[Turn(speaker=s, text=t, kind=k) for s, t, k in turns])


def as_turns(record):
    """The turns of a session in the recorded format."""
    return [(t["speaker"], t["text"], t.get("kind", "message")) for t in record["turns"]]


def watch(turns, **options):
    monitor = Monitor(**options)
    return [monitor.observe(*turn) for turn in turns]


def first_alarm(turns, **options):
    return next((seen.alarm for seen in watch(turns, **options) if seen.stuck), None)
