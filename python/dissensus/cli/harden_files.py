"""The files of `dissensus harden`: proposals and recordings in, packets out and back."""

import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from dissensus.errors import InputError
from dissensus.files import replacing
from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.records import Record, checked
from dissensus.store.decisions import Decisions

_MAX_BYTES = 32 * 2**20


class Case(Record, frozen=True):
    """What `--proposal` holds."""

    proposal: dict[str, Any] = msgspec.field(default_factory=dict)
    roles: tuple[h.Role, ...] | None = None
    evidence: tuple[h.ContextEntry, ...] = ()

    def proposal_with(self, **flags: str | None) -> h.Proposal:
        fields = self.proposal | {name: text for name, text in flags.items() if text is not None}
        if "problem" not in fields:
            raise InputError("give the problem, or a --proposal or --recording that states it")
        return checked(fields, h.Proposal, "the proposal")

    def roles_with(self, panel: h.Panel | None) -> tuple[h.Role, ...]:
        if self.roles is not None:
            return self.roles
        return tuple(panel.agents) if panel and panel.agents else h.ROLES


class _Reply(msgspec.Struct, frozen=True):
    decision: str
    step: int
    reply: h.Disclosed | h.Attacked | h.Contributed


def read_case(path: Path | None, recording: h.Recording | None) -> Case:
    if path and recording:
        raise InputError("a recording brings its own proposal, so --proposal cannot go with it")
    if recording:
        return Case(msgspec.to_builtins(recording.proposal), recording.roles, recording.evidence)
    return checked(_read_data(path), Case, str(path)) if path else Case()


def read_panel(path: Path | None, name: str | None) -> tuple[h.Panel | None, h.Recording | None]:
    if path and name:
        raise InputError("give either --recording or --panel")
    if path:
        data = _read_data(path)
        try:
            recording = h.Recording.from_dict(data)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return recording.panel(), recording
    if not name:
        return None, None
    sys.path.insert(0, str(Path.cwd()))  # As `python -m` does.
    try:
        panel = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--panel {name}: {error}") from None
    if not isinstance(panel, h.Panel):
        raise InputError(f"--panel {name} is a {type(panel).__name__}, not a Panel")
    return panel, None


def read_reply(path: Path, id: str) -> tuple[h.Event, int | None]:
    """The event in a returned packet, and the step that it answers if it says."""
    text = _read_text(path)
    if not text.lstrip().startswith("{"):
        return h.Echoed(text), None
    returned: _Reply = checked(_parse(path, text, msgspec.json.decode), _Reply, str(path))
    if returned.decision != id:
        raise InputError(f"{path} answers decision {returned.decision!r}, not {id}")
    return returned.reply, returned.step


def write_packet(store: Decisions, decision: h.Decision, folder: Path) -> Path | None:
    """Write what the decision wants answered, if a file can answer it."""
    if decision.needs == "echo" and decision.packet:
        suffix, content = "txt", decision.packet.request().encode()
    elif form := _form(decision):
        asked = {"decision": decision.id, "step": decision.step, "reply": form}
        brief = store.brief(decision.id)
        suffix, content = "json", msgspec.json.format(msgspec.json.encode(asked | {"brief": brief}))
    else:
        return None
    # Someone may be halfway through filling in a packet that is there already.
    stem = f"{decision.id}-{decision.step}"
    names = (f"{stem}{f'.{n}' if n else ''}.packet.{suffix}" for n in count())
    paths = (folder / name for name in names)
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    with replacing(path) as file:
        file.write(content)
    return path


def _form(decision: h.Decision) -> h.Event | None:
    """A reply with blanks, which is refused until they are filled."""
    if decision.needs == "disclosure":
        return h.Disclosed(h.Disclosure(("",), ("",), ""))
    if decision.needs == "attack" and decision.disclosure:
        return h.Attacked("", h.Attack(("",) * len(decision.disclosure.weakest_assumptions), 0))
    if decision.needs == "contribution" and decision.speaker:
        blank = h.Claim("")
        expansion = h.Expansion(blank, (blank,), (blank,) * 3, (blank,), (blank,), blank)
        compression = h.Compression(blank, h.Commitment("", 0.5), "")
        return h.Contributed(decision.speaker.name, decision.round, expansion, compression)
    return None


def _read_data(path: Path) -> object:
    decoders = {".toml": msgspec.toml.decode, ".json": msgspec.json.decode}
    decode: Any = decoders.get(path.suffix.lower())
    if decode is None:
        raise InputError(f"{path} must be a .toml or a .json file")
    return _parse(path, _read_text(path), decode)


def _parse(path: Path, text: str, decode: Callable[[str], object]) -> object:
    try:
        return decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InputError(f"{path} is larger than {_MAX_BYTES // 2**20} MiB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 at byte {error.start}: save it as UTF-8") from None
