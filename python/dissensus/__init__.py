"""Tells whether a group of AI agents is stuck, and whether it really agreed."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that a caller pays only for the libraries behind what it calls.
_HOMES = {
    "analysis.calibrate": ["calibrate"],
    "analysis.evaluate": ["evaluate"],
    "errors": ["DissensusError", "InputError", "MissingExtraError"],
    "kernels.codebook": ["Codebook"],
    "kernels": [
        "cosine",
        "cosine_matrix",
        "disagreement",
        "encode",
        "entropy",
        "lz76",
        "project",
        "rolling_lz76",
        "softmax_entropy",
        "symbolize",
    ],
    "monitor": ["Alarm", "Monitor", "Observation", "Profile"],
    "protocols.verification": ["Verdict", "verify", "verify_batch"],
    "sessions": ["Session", "Turn"],
    "text.claims": ["equivalent"],
    "text.symbolic": ["ComparisonError"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

if TYPE_CHECKING:
    from dissensus.analysis.calibrate import calibrate as calibrate
    from dissensus.analysis.evaluate import evaluate as evaluate
    from dissensus.errors import DissensusError as DissensusError
    from dissensus.errors import InputError as InputError
    from dissensus.errors import MissingExtraError as MissingExtraError
    from dissensus.kernels import cosine as cosine
    from dissensus.kernels import cosine_matrix as cosine_matrix
    from dissensus.kernels import disagreement as disagreement
    from dissensus.kernels import encode as encode
    from dissensus.kernels import entropy as entropy
    from dissensus.kernels import lz76 as lz76
    from dissensus.kernels import project as project
    from dissensus.kernels import rolling_lz76 as rolling_lz76
    from dissensus.kernels import softmax_entropy as softmax_entropy
    from dissensus.kernels import symbolize as symbolize
    from dissensus.kernels.codebook import Codebook as Codebook
    from dissensus.monitor import Alarm as Alarm
    from dissensus.monitor import Monitor as Monitor
    from dissensus.monitor import Observation as Observation
    from dissensus.monitor import Profile as Profile
    from dissensus.protocols.verification import Verdict as Verdict
    from dissensus.protocols.verification import verify as verify
    from dissensus.protocols.verification import verify_batch as verify_batch
    from dissensus.sessions import Session as Session
    from dissensus.sessions import Turn as Turn
    from dissensus.text.claims import equivalent as equivalent
    from dissensus.text.symbolic import ComparisonError as ComparisonError
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'dissensus' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"dissensus.{_HOME_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
