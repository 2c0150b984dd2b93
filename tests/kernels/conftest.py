import numpy as np
import pytest

from dissensus import _core


@pytest.fixture(params=_core.supported_levels(), scope="module", autouse=True)
def level(request):
    """Every kernel test runs at every instruction level that this CPU has."""
    before = _core.level()
    _core.use_level(request.param)
    yield request.param
    _core.use_level(before)


@pytest.fixture
def rng():
    return np.random.default_rng(76)


@pytest.fixture(params=[np.float16, np.float32, np.float64])
def dtype(request):
    return request.param
