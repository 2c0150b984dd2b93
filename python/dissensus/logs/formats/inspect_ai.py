"""Inspect AI logs: one JSON document, or an `.eval` archive with a member per sample."""

import copy
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import pyarrow as pa

from dissensus.errors import InputError
from dissensus.logs import limits
from dissensus.logs.documents import TOO_LARGE, fault_cause
from dissensus.logs.fields import Record, get
from dissensus.logs.streams import Expansion

NO_SAMPLES = "this Inspect log holds no samples"
_ZSTANDARD = 93


def is_log(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and ("plan" in record or "samples" in record)


def session(sample: Any) -> Any:
    """A sample with an id that tells its epochs apart, and its attachments put back."""
    if not isinstance(sample, dict) or not isinstance(sample.get("messages"), list):
        return sample
    for message in sample["messages"]:
        content = get(message, "content")
        if isinstance(content, str) and content.startswith("attachment://"):
            attached = get(sample.get("attachments"), content.removeprefix("attachment://"))
            message["content"] = attached or content
    epoch = sample.get("epoch", 1)
    return sample if epoch == 1 else {**sample, "id": f"{sample.get('id')} epoch {epoch}"}


def members(file: IO[bytes]) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Each sample's name in the archive, in Inspect's order, and a function that reads it."""
    with zipfile.ZipFile(file) as archive:
        names = set(archive.namelist())  # A retried sample is there twice; the later one counts.
        if names.isdisjoint({"header.json", "_journal/start.json"}):
            raise InputError("this zip archive is not an Inspect log; unpack it first")
        expansion = Expansion()
        samples = [name for name in names if re.fullmatch(r"samples/.+\.json", name)]
        for name in sorted(samples, key=_sample_order):
            member = archive.getinfo(name)
            expansion.packed(member.compress_size)
            expansion.unpacked(min(member.file_size, limits.RECORD_BYTES))
            yield name, partial(_read, archive, member)


def _sample_order(name: str) -> tuple[str, str]:
    sample, _, epoch = name.removeprefix("samples/").removesuffix(".json").rpartition("_epoch_")
    return epoch.zfill(20), sample.zfill(20)


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > limits.RECORD_BYTES:
        raise InputError(fault_cause(TOO_LARGE))
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    # zipfile learns zstd in Python 3.14. Until then, have it hand over the packed bytes.
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    packed = pa.BufferReader(archive.read(stored))
    data: bytes = pa.CompressedInputStream(packed, "zstd").read(member.file_size)
    return data
