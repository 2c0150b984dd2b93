"""JSON text, however it is laid out, as a stream of records."""

import io
import json
from collections.abc import Iterator
from typing import Any

import msgspec

from dissensus._core import JsonSplitter
from dissensus.errors import InputError
from dissensus.logs import limits
from dissensus.logs.streams import READ_ERRORS

CHUNK_BYTES = limits.MIB
TOO_LARGE = 4

# (text, line, which top-level array holds it or 0, index in that array, fault or 0)
Piece = tuple[bytes, int, int, int, int]


def fault_cause(fault: int) -> str:
    """In the order of the splitter's JsonFault."""
    return (
        "this line is not a JSON object",
        "this JSON is cut off, or lacks a quote, comma or bracket",
        f"this record is nested deeper than the limit of {limits.NESTING} levels",
        f"this record is larger than the limit of {limits.RECORD_BYTES // limits.MIB} MiB",
    )[fault - 1]


def pieces(stream: io.BufferedReader, first_line: int = 1) -> Iterator[Piece]:
    """Every record of `stream`. If it fails, the whole records before that still come."""
    splitter = JsonSplitter(limits.RECORD_BYTES, limits.NESTING, first_line)
    rest, last = b"", False
    while not last:
        # An unfinished record is scanned again, so doubling keeps a long one linear.
        chunks, wanted = [rest], max(CHUNK_BYTES, min(len(rest), limits.RECORD_BYTES // 4))
        try:
            while wanted > 0 and not last:
                chunks.append(stream.read1(wanted))
                wanted -= len(chunks[-1])
                last = not chunks[-1]
        except READ_ERRORS:
            yield from splitter.split(b"".join(chunks), False)[0]
            raise
        rest = b"".join(chunks)
        chunks.clear()
        found, used = splitter.split(rest, last)
        rest = rest[used:]
        yield from found


def parse(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return _parse_python_json(text)


def _parse_python_json(text: bytes | str) -> Any:
    """Python's own writer emits NaN and halves of emoji, which strict JSON forbids."""
    try:
        value = json.loads(text if isinstance(text, str) else text.decode())
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} of this record is not UTF-8") from None
    except json.JSONDecodeError as error:
        if error.doc.startswith("'", error.pos):
            raise InputError("this is a printed Python value: save it with json.dump") from None
        place = f"line {error.lineno} of this record, " if error.lineno > 1 else ""
        raise InputError(f"not valid JSON at {place}column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
