import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

TOKEN = "the-right-token"


@contextmanager
def running(folder, *flags, token=TOKEN):
    """A client of a server of its own on a free loopback port, with its `process` and `log`."""
    pytest.importorskip("fastapi")
    httpx = pytest.importorskip("httpx")
    environment = os.environ | {"DISSENSUS_TOKEN": token, "DISSENSUS_LEDGER": "ledger.db"}
    # The server lacks the semantic extra, so that a request with `nli` downloads no model.
    (folder / "sentence_transformers.py").write_text("raise ModuleNotFoundError")
    command = [sys.executable, "-m", "dissensus", "serve", "--port=0", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=folder, env=environment, **pipes)
    with process, ThreadPoolExecutor(1) as pool:
        log = pool.submit(process.stderr.read)  # A full pipe would stop the server.
        try:
            greeting = process.stdout.readline()
            assert greeting.startswith("Serving on http://127.0.0.1:"), log.result(60)
            process.stdout.readline()
            headers = {"Authorization": f"Bearer {token or process.stdout.readline().split()[1]}"}
            address = greeting.split()[-1]
            settings = {"headers": headers, "timeout": 120, "trust_env": False}
            with httpx.Client(base_url=address, **settings) as client:
                client.process, client.log = process, log
                yield client
        finally:
            process.terminate()
        assert "Traceback" not in log.result(), log.result()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with running(tmp_path_factory.mktemp("service")) as shared:
        yield shared


@pytest.fixture
def serve(tmp_path):
    """Start a server in this test's folder."""
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(running(tmp_path, *flags, **options))


def refusal(response):
    return response.status_code, response.json()["detail"]
