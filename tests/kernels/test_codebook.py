import io
import json
import multiprocessing
import pickle
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dissensus as ds
from dissensus.kernels import codebook as module
from tests.kernels.test_symbolize import ideas

pytestmark = pytest.mark.host_only


@pytest.mark.heavy
@pytest.mark.parametrize("topics", [5, 300, 3000])
def test_any_split_gives_what_symbolize_gives(rng, dtype, topics):
    vectors = ideas(rng, 5000, 200, topics).astype(dtype)
    vectors[::211] = np.nan
    codebook, symbols = ds.Codebook(200), []
    for part in np.split(vectors, [0, 1, 2, 9, 16, 700, 701, 850]):
        scratch = part.copy()
        symbols += codebook.assign(scratch).tolist()
        scratch[:] = 0  # The codebook must have its own copies.
    assert symbols == ds.symbolize(vectors).tolist()
    assert len(codebook) == max(symbols) + 1


def test_a_float64_leader_is_not_rounded(tmp_path):
    codebook = ds.Codebook(2, 0.6)
    codebook.assign(np.float32([[-1, 0]]))
    codebook.assign([[3 + 1e-12, 4], [3 - 1e-12, -4]])
    codebook.save(tmp_path / "ideas")
    assert ds.Codebook.load(tmp_path / "ideas").assign(np.float32([[1, 0]])).tolist() == [1]
    assert codebook.leaders.tolist() == [[-1, 0], [3 + 1e-12, 4], [3 - 1e-12, -4]]


def test_saving_and_pickling_change_no_symbol(rng, tmp_path):
    vectors = ideas(rng, 600, 30, 200).astype(np.float32)
    codebook = ds.Codebook(30, 0.8, encoder="model-a")
    codebook.save(tmp_path / "ideas")
    assert len(ds.Codebook.load(tmp_path / "ideas")) == 0
    codebook.assign(vectors[:300])
    codebook.save(tmp_path / "ideas")
    loaded = ds.Codebook.load(tmp_path / "ideas", encoder="model-a")
    assert (loaded.dim, loaded.threshold, loaded.encoder) == (30, 0.8, "model-a")
    for copy in (loaded, pickle.loads(pickle.dumps(codebook))):
        assert_array_equal(copy.assign(vectors[300:]), ds.symbolize(vectors, 0.8)[300:])
    assert [path.name for path in tmp_path.iterdir()] == ["ideas"]


def test_a_file_of_format_1_opens():
    codebook = ds.Codebook.load(Path(__file__).with_name("format-1.codebook"), encoder="hashing-1")
    vectors = ds.encode(["Run the tests again", "ship it on friday", "Something new"])
    assert codebook.assign(vectors).tolist() == [1, 0, 2]


def test_no_damaged_file_loads_as_another_codebook(tmp_path):
    path = tmp_path / "ideas"
    codebook = ds.Codebook(3)
    codebook.assign(np.eye(3))
    codebook.save(path)
    data = path.read_bytes()
    flipped = [data[:i] + bytes([data[i] ^ 0x11]) + data[i + 1 :] for i in range(len(data))]
    refused = 0
    for damaged in [*flipped, *(data[:size] for size in range(0, len(data), 7))]:
        path.write_bytes(damaged)
        try:
            loaded = ds.Codebook.load(path)
        except ds.InputError:
            refused += 1
        else:  # A date or a reserved field changed.
            assert (loaded.threshold, loaded.leaders.tolist()) == (0.85, np.eye(3).tolist())
    assert refused > len(data) / 2


@pytest.mark.parametrize(
    ("change", "leaders", "message"),
    [
        ({"format": 2}, [[1.0, 0]], "it has version 2, and this dissensus reads version 1"),
        ({"encoder": "model-b"}, [[1.0, 0]], "encoder 'model-b', not of 'model-a'"),
        ({"encoder": None}, [[1.0, 0]], "given no name"),
        ({"dim": 3}, [[1.0, 0]], r"shape \(1, 2\)"),
        ({"threshold": 7}, [[1.0, 0]], "threshold must be a cosine"),
        ({}, [[1.0, 0], [0, 0]], "leader 1 is zero or not finite"),
        ({}, [[None, 0]], "allow_pickle"),
    ],
)
def test_a_mismatched_file_is_refused(tmp_path, change, leaders, message):
    header = {"format": 1, "dim": 2, "threshold": 0.8, "encoder": "model-a", "approximate": False}
    np.save(array := io.BytesIO(), leaders)
    with zipfile.ZipFile(tmp_path / "ideas", "w") as archive:
        archive.writestr("header.json", json.dumps(header | change))
        archive.writestr("leaders.npy", array.getvalue())
    with pytest.raises(ds.InputError, match=message):
        ds.Codebook.load(tmp_path / "ideas", encoder="model-a")


def test_the_wrong_shape_names_both():
    with pytest.raises(ds.InputError, match=r"shape \(2, 3\); this codebook takes \(n, 4\)"):
        ds.Codebook(4).assign(np.ones((2, 3)))


def test_threads_may_share_a_codebook(rng):
    vectors = rng.normal(size=(500, 128))
    codebook = ds.Codebook(128)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(codebook.assign, [vectors] * 8))
    assert all(result.tolist() == list(range(500)) for result in results)


@pytest.mark.heavy
def test_a_fork_waits_for_another_threads_call(rng):
    codebook = ds.Codebook(128)
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(codebook.assign, rng.normal(size=(12_000, 128)), threads=1)
        while not (codebook._lock.locked() or busy.done()):
            pass
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=lambda: sys.exit(len(codebook) != 12_000), daemon=True)
        child.start()
        child.join(60)
    assert child.exitcode == 0


@pytest.mark.heavy
def test_the_approximate_index_finds_old_ideas_even_after_a_fork(rng, monkeypatch):
    import faiss

    monkeypatch.setattr(module, "APPROXIMATE_FROM", 4000)
    old = rng.standard_normal((6000, 70), np.float32)
    faiss.knn(old, old, 1)  # Starts OpenMP's pool, which a child inherits broken.
    codebook = ds.Codebook(70, approximate=True)
    assert codebook.assign(old).tolist() == list(range(6000))

    restated = old[::5] + 0.2 * rng.standard_normal((1200, 70), np.float32)
    restated[0] = 0
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(codebook.assign, [restated]).get(timeout=120)
    for symbols in (in_child, codebook.assign(restated, threads=3)):
        found = symbols[1:] == np.arange(5, 6000, 5)
        assert symbols[0] == -1
        assert found.mean() > 0.99
        assert (symbols[1:][~found] >= 6000).all()  # A miss starts a symbol; it never merges.
    assert codebook._index.size == 4096
