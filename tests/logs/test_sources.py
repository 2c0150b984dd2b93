import gzip
import json
import random

import pyarrow as pa
import pytest

from dissensus import InputError
from dissensus.logs import limits, read
from dissensus.logs.sources import MANIFEST

PACKERS = [gzip.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]


def line(name, text="hello"):
    return json.dumps({"id": name, "turns": [{"speaker": "x", "text": text}]}).encode() + b"\n"


def ids(inputs):
    return [entry.error or entry.session.id for entry in read(inputs)]


@pytest.fixture
def folder(tmp_path):
    for name in ["b.jsonl", "a/c.JSON", "d[1].json", "notes.txt", ".git/e.json", "out/f.json"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(line(name))
    (tmp_path / "out" / MANIFEST).touch()
    return tmp_path


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_folders_and_globs(folder, prefix):
    assert ids(f"{prefix}{folder}") == ["a/c.JSON", "b.jsonl", "d[1].json"]
    assert ids(f"{prefix}{folder}/*.txt") == ["notes.txt"]
    assert ids(f"{prefix}{folder}/**/*.JSON") == ["a/c.JSON"]
    for nothing in ("missing.json", "*.csv"):
        with pytest.raises(InputError, match=r"no such file|no logs"):
            ids(f"{prefix}{folder}/{nothing}")


def test_a_file_named_twice_is_read_once(folder):
    assert ids([folder / "d[1].json", folder]) == ["d[1].json", "a/c.JSON", "b.jsonl"]


def test_an_unreadable_file_is_an_error_among_the_rest(folder):
    (folder / "c.json").symlink_to("gone")
    assert ids(folder)[1:] == [
        "b.jsonl",
        f"{folder}/c.json: No such file or directory",
        "d[1].json",
    ]


def test_credentials_in_a_url_are_not_shown():
    with pytest.raises(InputError) as caught:
        ids("nothing://key:a/secret@bucket/log.json?token=secret")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("pack", PACKERS)
def test_compression_is_recognised_by_content(read_file, pack):
    entries = read_file(pack(line("a")) + pack(line("b")))
    assert [entry.session.id for entry in entries] == ["a", "b"]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_off_compressed_file_keeps_its_beginning(read_file, pack):
    noise = random.Random(0)
    packed = pack(b"".join(line(str(n), noise.randbytes(500).hex()) for n in range(1000)))
    *whole, last = read_file(packed[: len(packed) * 9 // 10])
    assert [entry.session.id for entry in whole] == list(map(str, range(len(whole))))
    assert len(whole) > 700
    assert last.error


@pytest.mark.parametrize("pack", PACKERS)
def test_expansion_is_bounded(read_file, pack, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1 << 20)
    first, last = read_file(pack(line("a") + b"\n" * (8 << 20)))
    assert first.session.id == "a"
    assert "expands to more than 500 times" in last.error
