"""NVRTC compiles every kernel from the installed headers, through CuPy's own code."""

import io
import re
from importlib import import_module

import pytest

from tests.gpu.variants import KERNELS


@pytest.fixture
def build(cupy, monkeypatch):
    """What `RawModule` does, up to loading the result on a device."""
    from cupy._core.core import compile_with_cache
    from cupy.cuda import compiler

    launch = import_module("dissensus.kernels.cuda.launch")
    built = {}

    class Module(compiler.function.Module):
        def load(self, code):
            built["code"] = code

        def _set_mapping(self, names):
            built["names"] = names

    def build(target, kernels, *options):
        kind = "cubin" if target.startswith("sm") else "ptx"
        chosen = (f"-arch={target}", kind)
        monkeypatch.setattr(compiler, "_get_arch_for_options_for_nvrtc", lambda arch: chosen)
        log = io.StringIO()
        compile_with_cache(
            launch.source(),
            (*launch.OPTIONS, *options),
            arch=target.partition("_")[2],
            prepend_cupy_headers=False,
            name_expressions=tuple(kernels),
            log_stream=log,
        )
        assert "warning" not in log.getvalue()
        assert sorted(built["names"]) == sorted(kernels)
        return built["code"], log.getvalue()

    monkeypatch.setenv("CUPY_CACHE_IN_MEMORY", "1")
    monkeypatch.setattr(compiler.function, "Module", Module)
    return build


@pytest.mark.parametrize("target", ["sm_90", "sm_75"], ids=["Hopper", "Turing"])
def test_every_kernel_compiles(build, target):
    """Turing is the oldest that CUDA 13 has. Optimising would take several times as long."""
    code, _ = build(target, KERNELS, "--Ofast-compile=max")
    assert code.startswith(b"\x7fELF")


def test_the_float32_row_kernels_keep_everything_in_registers(build):
    kernels = [name for name in KERNELS if re.search(r"<float, true(?!, [245])", name)]
    _, log = build("sm_90", kernels, "--ptxas-options=-v")
    assert log.count("Compiling entry function") == len(kernels)
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", log)) == {"0"}


@pytest.mark.parametrize(
    ("kernel", "loads"),
    [
        ("cosine<float, true>", 8),
        ("disagreement<float, true, 3>", 12),
        ("project<float, true>", 16),
    ],
)
def test_packed_rows_are_read_16_bytes_at_a_time(build, kernel, loads):
    code, _ = build("compute_90", [f"dissensus::cuda::{kernel}"])
    assert len(re.findall(rb"ld\.global[.\w]*\.(?:v4\.\w32|v2\.\w64)", code)) == loads


def test_near_calls_are_settled_without_fused_arithmetic(build):
    code, _ = build("compute_90", ["dissensus::cuda::symbolize<float>"])
    # ptxas fuses a sum with a product unless they name their rounding.
    assert set(re.findall(rb"\b(?:add|mul|fma)[.\w]*\.f64", code)) == {b"add.rn.f64", b"mul.rn.f64"}
