"""Finding the code in a proposal. What might be code counts as code."""

import ast
import json
import re
import sys
import textwrap
from collections.abc import Iterator

import msgspec

_PYTHON = {"python", "python3", "py", "py3", "pycon"}
_NOT_CODE = {
    *("text", "txt", "plain", "plaintext", "output", "log", "markdown", "md", "math", "mermaid"),
    *("json", "jsonl", "yaml", "yml", "toml", "ini", "csv", "tsv"),
}
_MOST_LANGUAGES = 16  # Each program is padded to the length of the proposal.
_STDLIB = "|".join(sorted(sys.stdlib_module_names))
# Python that prose does not say by chance, as it does "import duties" or "revenue(s)".
_TELLTALE = re.compile(
    rf"""(?:^|[`;:])[ \t]*(?:
          import[ ]+(?:{_STDLIB})(?:\.\w+)*[ ]*(?:$|[;`\#]|as[ ]\w+[ ]*$|,[ ]*(?:{_STDLIB})\b)
        | import[ ]+[\w.]+[ ]+as[ ]+\w+[ ]*(?:$|[;`])
        | def[ ]+\w+\(
    )
    | \bfrom[ ][\w.]+[ ]import[ ](?:[*(]|\w+(?:,[ ]?\w+|[ ]as[ ]\w+)*[ ]*(?:$|[;`\#]))
    | \b(?:eval|exec|__import__)\((?!\)|s\))
    | \bopen\(["']
    | \b(?:os|subprocess|shutil|socket|ctypes|pickle)(?:\.\w+){{1,3}}\((?!\))""",
    re.VERBOSE | re.MULTILINE,
)
_SCRIPT = re.compile(r"^[ \t]*#! ?/|<script\b", re.MULTILINE | re.IGNORECASE)
_STRAY_FENCE = re.compile(r"```|~~~[A-Za-z]")  # In mid-line, or indented too far to be a fence.


class Snippet(msgspec.Struct, frozen=True):
    """All the code of one language, as one program. `language` is empty if it is not known.

    Blank lines stand in for the prose, so a line of `code` has its number in the proposal.
    """

    language: str
    code: str

    @property
    def line(self) -> int:
        return len(self.code) - len(self.code.lstrip("\n")) + 1


def find_code(text: str) -> list[Snippet]:
    programs: dict[str, list[str]] = {}
    for language, start, code in _blocks(text):
        if code.strip():
            known = language in programs or len(programs) < _MOST_LANGUAGES
            lines = programs.setdefault(language if known else "", [])
            lines += [""] * (start - len(lines)) + code.removesuffix("\n").split("\n")
    return [Snippet(language, "\n".join(lines) + "\n") for language, lines in programs.items()]


def _blocks(text: str) -> Iterator[tuple[str, int, str]]:
    """The language, first line (from 0) and text of each piece of code."""
    text = re.sub(r"\r\n?", "\n", text)
    unseen = text.split("\n")
    if "```" in text or "~~~" in text:  # Most proposals have no fence, and the parser is slow.
        from markdown_it import MarkdownIt

        parser = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
        for token in parser.parse(text):
            if token.type == "fence" and token.map:
                start, stop = token.map
                unseen[start:stop] = [""] * (stop - start)
                if (language := _language(token.info, token.content)) is not None:
                    yield language, start + 1, _without_prompts(token.content)

    # Code outside a fence has no clear ends, so no runner could vouch for it.
    for number, line in enumerate(unseen):
        if _TELLTALE.search(line) or _SCRIPT.search(line) or _STRAY_FENCE.search(line):
            yield "", number, line


def _language(info: str, code: str) -> str | None:
    """None for a block that is data or prose."""
    label = re.split(r"[^\w+#-]", info.strip().lstrip("{. ").lower())[0]
    if label in _PYTHON:
        return "python"
    if label and label not in _NOT_CODE:
        return label
    if _is_json(code):
        return None
    if _SCRIPT.search(code):
        return ""
    if _TELLTALE.search(code) or (not label and _is_python(_without_prompts(code))):
        return "python"
    return None if label else ""


def _is_python(code: str) -> bool:
    try:
        ast.parse(code)
    except (MemoryError, RecursionError, SyntaxError, ValueError):
        return False
    return True


def _is_json(code: str) -> bool:
    try:
        json.loads(code)
    except (ValueError, RecursionError):
        return False
    return True


def _without_prompts(code: str) -> str:
    code = textwrap.dedent(code)
    if not code.lstrip().startswith(">>>"):
        return code
    lines = code.split("\n")
    return "\n".join(line[4:] if line.startswith((">>> ", "... ")) else "" for line in lines)
