"""Opening a source: bytes, decompressed, within the limit on expansion."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from dissensus.errors import InputError
from dissensus.logs import limits
from dissensus.logs.sources import Source

Progress = Callable[[int], object]


def no_progress(count: int) -> None:
    """For a caller who is not watching."""


# What a damaged, cut-off or vanished file raises.
READ_ERRORS = (OSError, EOFError, zlib.error, pa.ArrowException, InputError)

GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
HEAD_BYTES = 1 << 16


class _Counted(io.RawIOBase):
    """Makes a stream of a read function, and reports how much each read gave."""

    def __init__(self, read: Callable[[int], bytes], report: Progress) -> None:
        self._read, self._report = read, report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        self._report(len(data))
        return len(data)


class Expansion:
    """Counts the bytes into and out of a decompressor, and stops it past the limit."""

    def __init__(self) -> None:
        self._room = limits.EXPANSION_ALLOWANCE

    def packed(self, count: int) -> None:
        self._room += count * limits.EXPANSION_RATIO

    def unpacked(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            raise InputError(
                f"it expands to more than {limits.EXPANSION_RATIO} times its size; "
                "if that is right, decompress it first"
            )


@contextmanager
def opened(source: Source, progress: Progress) -> Iterator[io.BufferedReader]:
    """The bytes of `source`, decompressed if they begin like gzip or zstd."""
    with source.open() as file:
        expansion = Expansion()

        def report(count: int) -> None:
            expansion.packed(count)
            progress(count)

        stream: io.BufferedReader[Any]
        stream = io.BufferedReader(_Counted(_within(file, source), report), HEAD_BYTES)
        if unpack := _decompressor(stream):
            stream = io.BufferedReader(_Counted(unpack, expansion.unpacked), HEAD_BYTES)
        yield stream


def _within(file: BinaryIO, source: Source) -> Callable[[int], bytes]:
    if source.stop is None:
        return file.read
    stop = source.stop
    file.seek(source.start)
    return lambda count: file.read(min(count, stop - file.tell()))


def _decompressor(stream: io.BufferedReader) -> Callable[[int], bytes] | None:
    # Both read in small steps: a file that is cut off loses the step that fails.
    head = stream.peek()
    if head.startswith(GZIP):
        packed = gzip.GzipFile(fileobj=stream)
        return lambda count: packed.read1(min(count, HEAD_BYTES))
    if head.startswith(ZSTD):
        frames = pa.CompressedInputStream(pa.PythonFile(stream, mode="r"), "zstd")
        return lambda count: frames.read(min(count, HEAD_BYTES))
    return None
