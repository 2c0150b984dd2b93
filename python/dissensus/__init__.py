"""Tells whether a group of AI agents is stuck, and whether it really agreed."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that a caller pays only for the libraries behind what it calls.
_HOMES = {
    "analysis.evaluate": ["evaluate"],
    "errors": ["DissensusError", "InputError", "MissingExtraError"],
    "sessions": ["Session", "Turn"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

if TYPE_CHECKING:
    from dissensus.analysis.evaluate import evaluate as evaluate
    from dissensus.errors import DissensusError as DissensusError
    from dissensus.errors import InputError as InputError
    from dissensus.errors import MissingExtraError as MissingExtraError
    from dissensus.sessions import Session as Session
    from dissensus.sessions import Turn as Turn
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'dissensus' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"dissensus.{_HOME_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
