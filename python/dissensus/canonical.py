"""Hashes that any language can recompute: SHA-256 of RFC 8785 canonical JSON."""

from hashlib import sha256

import msgspec
import rfc8785

from dissensus.errors import InputError


def canonical_json(value: object) -> bytes:
    """The one spelling of a JSON value. Structs, enums, dates and bytes go as msgspec has them."""
    try:
        return rfc8785.dumps(msgspec.to_builtins(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"cannot be written as canonical JSON: {error}") from None


def content_hash(value: object) -> str:
    return sha256(canonical_json(value)).hexdigest()


def chain_hash(prev_sig: str, entry: object) -> str:
    """The signature of `entry` after the one signed `prev_sig`, which is empty for the first."""
    return link_hash(prev_sig, canonical_json(entry))


def link_hash(prev_sig: str, canonical_entry: bytes) -> str:
    """`chain_hash` for an entry that is canonical JSON already."""
    link = {"entry": msgspec.Raw(canonical_entry), "prev_sig": prev_sig}
    return sha256(msgspec.json.encode(link)).hexdigest()
