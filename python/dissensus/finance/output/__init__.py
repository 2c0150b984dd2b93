"""A result as a workbook, a web page, Markdown, JSON or lines for a terminal."""

import os
from pathlib import Path

from dissensus.errors import InputError
from dissensus.files import replacing
from dissensus.finance.output.page import html
from dissensus.finance.output.text import markdown
from dissensus.finance.output.workbook import xlsx
from dissensus.finance.result import Result

_FORMATS = {".xlsx": xlsx, ".md": markdown, ".html": html, ".json": Result.to_json}


def write(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the result in the format that the file's extension names."""
    target = Path(path)
    if not (render := _FORMATS.get(target.suffix.lower())):
        raise InputError(f"{path}: a result goes to a file that ends in {', '.join(_FORMATS)}")
    for given in (Path(source.path) for source in result.inputs):
        if target.exists() and given.exists() and target.samefile(given):
            raise InputError(f"{path} is one of the inputs; write the result somewhere else")
    with replacing(target) as file:
        file.write(render(result))
