import pytest

from dissensus.protocols.hardening.screening import Finding, Snippet, find_code, screen

CODE = "Intro\n\n```python\nprint(1)\n```"


class Recorder:
    def __init__(self, result):
        self.result, self.seen = result, []

    def run(self, snippet):
        self.seen.append(snippet)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


@pytest.mark.parametrize(
    "text",
    [
        "```python\nx = 1\n```",
        "```Py title=a.py\r\nx = 1\r\n```",
        "~~~ {.python}\nx = 1\n~~~",
        "```python\nx = 1",
        "````python3\n    x = 1\n````",
        "> ```python\n> x = 1\n> ```",
        "1. First\n   - ```python\n     x = 1\n     ```",
        "<details>\n```python\nx = 1\n```\n</details>",
        "```pycon\n>>> x = 1\n1\n```",
        "```\nx = 1\n```",
    ],
)
def test_fenced_python(text):
    [snippet] = find_code(text)
    assert (snippet.language, snippet.code.strip()) == ("python", "x = 1")


def test_blocks_form_one_program_with_the_proposals_line_numbers():
    text = (
        "Set up:\n```python\nx = 1\n```\nThen:\n```python\nprint(x)\n```\n```sql\nDROP TABLE t\n```"
    )
    python, sql = find_code(text)
    assert python == Snippet("python", "\n\nx = 1\n\n\n\nprint(x)\n")
    assert (python.line, sql.language, sql.line) == (3, "sql", 10)


@pytest.mark.parametrize("label", ["text", "yaml", ""])
def test_a_label_does_not_hide_python(label):
    assert [s.language for s in find_code(f"```{label}\nimport os\nos.nice(1)\n```")] == ["python"]


@pytest.mark.parametrize(
    "text",
    [
        "Run this:\nimport os\nos.nice(1)",
        "Then call `eval(formula)` on it.",
        "Plan\n\n    def fee(x):\n        return x",
        "Use from pricing import fee",
        "```\nmake deploy --now!\n```",
        "```text\n#!/bin/sh\necho hi\n```",
        "See ```python print(1)``` here",
        "Plan\n\n        ```python\n        x = 1\n        ```",
        "Add <script>track()</script> to the page",
    ],
)
def test_code_without_clear_ends_or_a_language_is_refused(text):
    runner = Recorder(Finding(True, "fine"))
    screening = screen(text, runner)
    assert not screening.passed
    assert "looks like code" in screening.reason
    assert runner.seen == []


@pytest.mark.parametrize(
    "text",
    [
        "Should we invest $4M (net) in the tier(s)? Ask the exec(s).",
        "import duties\nimport time is long\nRisks: import costs, tariffs",
        "Costs from China import duties rose.\nfrom China import volumes fell",
        "Call `retry()` and set `max_seats = 50`.",
        "    An indented paragraph, as in a docstring.",
        '```json\n{"seats": 50}\n```\n```\n[1, 2]\n```\n```csv\na,b\n```\n```python\n```',
    ],
)
def test_prose_and_data_need_no_sandbox(text):
    assert screen(text, None).passed


def test_the_runner_decides():
    runner = Recorder(Finding(True, "fine"))
    assert screen(CODE, runner).passed
    assert runner.seen == find_code(CODE)
    screening = screen(CODE, Recorder(Finding(False, "it crashed")))
    assert (screening.passed, screening.reason) == (
        False,
        "the python code in the proposal failed: it crashed",
    )


@pytest.mark.parametrize(
    "runner", [None, Recorder(OSError("no KVM")), Recorder(True), Recorder(Finding("no", ""))]
)
def test_code_never_passes_without_a_working_sandbox(runner):
    screening = screen(CODE, runner)
    assert not screening.passed
    assert "sandbox" in screening.reason
