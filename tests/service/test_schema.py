"""Requests drawn from the OpenAPI schema, valid and not, against a server of the test's own."""

import subprocess
import sys

import pytest

from tests.service.conftest import TOKEN
from tests.service.drivers import to_selah, to_validation

pytest.importorskip("schemathesis")

CONFIG = """
# No schema can say that two arrays have one width, or whose turn it is.
[checks.positive_data_acceptance]
expected-statuses = ["2xx", 404, 409, 413, 422]

[checks.negative_data_rejection]
expected-statuses = ["4xx"]

# These sessions exist, which takes requests past the 404 and into the protocols.
[[operations]]
include-method = "POST"
parameters = { "path.name" = "known" }
"""


def test_every_answer_is_as_the_schema_says(serve, tmp_path):
    client = serve()
    client.put("/v1/sessions/known")
    client.put("/v1/brainstorms/known", json={"problem": "Cut the queue."})
    to_selah(client, "known"), to_validation(client, "known")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run"),
            str(client.base_url.join("/openapi.json")),
            *("--header", f"Authorization: Bearer {TOKEN}"),
            *("--checks=all", "--max-response-time=120", "--request-timeout=120"),
            *("--max-examples=5", "--seed=0"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
