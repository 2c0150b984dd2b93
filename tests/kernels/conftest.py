import numpy as np
import pytest

from dissensus import _core
from tests.gpu.devices import OnDevice


def pytest_generate_tests(metafunc):
    device = metafunc.config.getoption("device")
    levels = _core.supported_levels() if device == "cpu" else [device]
    metafunc.parametrize("level", levels, indirect=True, scope="module")


@pytest.fixture(scope="module", autouse=True)
def level(request):
    """Every kernel test runs at every instruction level that this CPU has, or else on --device."""
    if request.param in _core.supported_levels():
        before = _core.level()
        _core.use_level(request.param)
        yield request.param
        _core.use_level(before)
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(request.module, "ds", OnDevice(request.getfixturevalue("cupy")))
            yield request.param


@pytest.fixture
def rng():
    return np.random.default_rng(76)


@pytest.fixture(params=[np.float16, np.float32, np.float64])
def dtype(request):
    return request.param
