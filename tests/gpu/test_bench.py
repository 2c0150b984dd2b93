import json
from functools import partial
from importlib import import_module

import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import dissensus as ds
from dissensus.bench import inputs, plain_cuda, workloads
from dissensus.cli.app import app

SMALL = [
    workloads.Workload(kernel, "small", make)
    for kernel, make in {
        "cosine": partial(inputs.vectors, 2, (9, 32)),
        "cosine_matrix": partial(inputs.matrices, 5, 9, 32),
        "disagreement": partial(inputs.vectors, 4, (9, 32)),
        "project": partial(inputs.one_to_many, (9, 32)),
        "entropy": partial(inputs.weights, (9, 32)),
        "softmax_entropy": partial(inputs.weights, (9, 32)),
        "lz76": partial(inputs.symbols, (100,)),
        "rolling_lz76": partial(inputs.windows, 100, 16, 1),
        "symbolize": partial(inputs.ideas, (2, 20, 32), 5),
    }.items()
]


@pytest.mark.parametrize("workload", SMALL[:6], ids=lambda workload: workload.kernel)
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_peer_gives_our_answer(cupy, workload, library):
    xp = cupy if library == "cupy" else pytest.importorskip("torch")
    arguments = workload.make()
    found = getattr(plain_cuda, workload.kernel)(xp, *map(xp.asarray, arguments))
    found = cupy.asnumpy(found) if xp is cupy else found.numpy()
    assert_allclose(found, getattr(ds, workload.kernel)(*arguments), atol=1e-5)


def test_bench_times_every_kernel(cupy, monkeypatch, tmp_path):
    monkeypatch.setattr(import_module("dissensus.bench.cuda"), "COPIED_BYTES", 1 << 16)
    monkeypatch.setitem(workloads.GPU_SUITES, "quick", SMALL)
    bench = partial(CliRunner().invoke, app, catch_exceptions=False)
    (old := tmp_path / "old.json").write_text(bench("bench --device cuda --json").stdout)
    results = json.loads(old.read_text())["results"]
    assert ["CuPy" in result["peers"] for result in results] == [True] * 6 + [False] * 3
    assert all(result["error"] < 1e-5 for result in results)
    table = bench(["bench", "--device", "cuda", "--only", "project", "--compare", str(old)]).stdout
    assert all(text in table for text in ["A copy reads and writes", "vs CuPy", "vs old"])


def test_bench_without_a_gpu_says_so(run_cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = run_cli("bench", "--device", "cuda")
    assert result.returncode == 2
    assert "needs an NVIDIA GPU" in result.stderr or "needs the gpu extra" in result.stderr
