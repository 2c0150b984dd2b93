"""Reading JSON bodies. Worker processes import this, so it needs no web framework."""

from typing import Any

import msgspec

from dissensus.errors import InputError


class MalformedError(InputError):
    """The body is not JSON."""


class TooLargeError(InputError):
    """The request asks for more than a limit allows."""


class Arguments(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt argument is an error, as it is in Python."""


def decode(body: bytes | bytearray, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise MalformedError(f"the body must be uncompressed JSON in UTF-8: {error}") from None
    except RecursionError:
        raise MalformedError("the body is nested too deeply") from None
