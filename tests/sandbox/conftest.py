import pytest

from dissensus.sandbox.bubblewrap import execute
from dissensus.sandbox.limits import Limits, SandboxError


@pytest.fixture(scope="session")
def bubblewrap():
    try:
        execute("", Limits())
    except SandboxError as error:
        pytest.skip(f"needs a working sandbox: {error}")
