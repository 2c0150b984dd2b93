import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.gpu.devices import load_cupy

ROOT = Path(__file__).parent.parent

# A job in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=["cpu", "emulated", "cuda"],
        default="cpu",
        help="where tests/kernels and tests/gpu run; emulated needs CuPy but no GPU",
    )


def pytest_runtest_setup(item):
    device = item.config.getoption("device")
    if device != "cpu" and item.get_closest_marker("host_only"):
        pytest.skip("applies to the CPU alone")
    if device == "emulated" and item.get_closest_marker("heavy"):
        pytest.skip("too slow for an emulated GPU")


@pytest.fixture(scope="session")
def cupy(request):
    """CuPy, or its stand-in on an emulated GPU."""
    if (device := request.config.getoption("device")) == "cpu":
        pytest.skip("needs --device emulated, or a GPU and --device cuda")
    return load_cupy(device)


@pytest.fixture(scope="session")
def shared_data():
    """Public labelled data, which lies beside the checkout and not in it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs chromium or google-chrome on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def run_cli():
    """Run the command in its own process, as a user does."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "dissensus", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
