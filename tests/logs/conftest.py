import pytest

from dissensus.logs import Layout, read


@pytest.fixture
def read_file(tmp_path, monkeypatch):
    """Save text or bytes as a file, and read it back as entries."""
    monkeypatch.chdir(tmp_path)

    def save_and_read(content, name="log", **fields):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(name, Layout(**fields)))

    return save_and_read
