import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def bubblewrap():
    """Asks bubblewrap itself, so that a fault in our use of it fails and does not skip."""
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    probe = ["bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "true"]
    if (result := subprocess.run(probe, capture_output=True, text=True)).returncode:
        pytest.skip(f"needs user namespaces: {result.stderr.strip()}")
