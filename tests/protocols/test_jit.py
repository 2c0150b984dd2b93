import os

import numba

from dissensus.protocols.jit import compiled


def double(number):
    return 2 * number


def test_rules_are_cached_where_numba_can_write(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiled(double)(2) == 4
    assert list(tmp_path.rglob("*.nbi"))


def test_rules_run_where_it_cannot(monkeypatch):
    def refuse(*args, **kwargs):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    assert compiled(double)(2) == 4


def test_a_user_without_a_home_gets_no_cache(monkeypatch):
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    assert compiled(double).stats.cache_path is None
