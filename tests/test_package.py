import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import dissensus as ds

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(tmp_path, monkeypatch, examples):
    """Examples see examples/ as they would in a checkout, but write to a scratch folder."""
    (tmp_path / "examples").symlink_to(examples)
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page, checkout):
    source = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands(page, run_cli, checkout, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    for block in blocks(page, "console"):
        command, _, shown = block.partition("\n")
        result = run_cli(*shlex.split(command.removeprefix("$ dissensus ")))
        if needed := re.search(r"needs the \w+ extra", result.stderr):
            pytest.skip(needed[0])
        assert result.stdout == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_loads():
    assert all(getattr(ds, name).__name__ == name for name in ds.__all__)


def test_heavy_libraries_load_only_on_first_use():
    program = """
import sys, dissensus as ds
ds.Codebook(256).assign(ds.encode(["a"])), ds.Monitor().observe("a", "b"), ds.verify(["1", "1"])
print(sorted({"faiss", "numba", "pyarrow", "torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
