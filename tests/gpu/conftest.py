import numpy as np
import pytest

collect_ignore = ["fake_cupy.py"]  # Looking for examples in it would import CuPy.


@pytest.fixture
def rng():
    return np.random.default_rng(76)
