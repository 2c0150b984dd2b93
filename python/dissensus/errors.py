"""The errors that a user can cause, and mend."""

from importlib import import_module
from types import ModuleType


class DissensusError(Exception):
    """Its message is complete: the command line prints it without a traceback."""


class InputError(DissensusError, ValueError):
    """An argument, record or file cannot be used. The message names the place and the cause."""


class NotFoundError(InputError):
    """Nothing that is stored has this name."""


class ConflictError(InputError):
    """A name is in use for something else, or a step answers a state that has passed."""


class MissingExtraError(DissensusError, ImportError):
    """A feature needs an optional dependency. The message names the install command."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, which the optional dependency group `extra` provides."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the {extra} extra: run pip install '.[{extra}]' in the dissensus checkout"
        ) from error
