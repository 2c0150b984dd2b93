from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_and_what_the_fuzzer_once_found(name):
    target, seeds = TARGETS[name]
    found = sorted(Path(__file__).with_name("found").glob(f"{name}-*"))
    for data in [b"", *list(seeds())[:50], *(file.read_bytes() for file in found)]:
        target(data)
