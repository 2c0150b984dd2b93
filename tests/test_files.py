import os
import stat

import pytest

import dissensus as ds
from dissensus.files import replacing


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "results"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as file:
        file.write(b"new") / 0
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "results"
    path.touch(0o600)
    with replacing(path) as file:
        file.write(b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_only_regular_files_are_replaced(tmp_path, make):
    make(tmp_path / "results")
    with pytest.raises(ds.InputError, match="not a regular file"), replacing(tmp_path / "results"):
        pass
