"""The envelope that carries an agreement to a partner, and the check of what comes back."""

import re
from collections.abc import Iterable

import msgspec

from dissensus.canonical import content_hash
from dissensus.errors import InputError

ROUTE = "RX"
_ID_LENGTH = 12
_BEGIN = re.compile(r"BEGIN_PAYLOAD \[([^\[\]\s]+)\] \[([A-Z0-9]{6,})\]")
_MARKERS = ("BEGIN_PAYLOAD", "END_PAYLOAD")


class Packet(msgspec.Struct, frozen=True):
    route: str
    payload_id: str
    body: str

    @property
    def body_hash(self) -> str:
        return content_hash(self.body)

    def render(self) -> str:
        tag = f"[{self.route}] [{self.payload_id}]"
        return f"BEGIN_PAYLOAD {tag}\n{self.body}\nEND_PAYLOAD {tag}"

    def request(self) -> str:
        """The envelope, and how to answer. It holds no echo, so it cannot confirm itself."""
        return (
            f"{self.render()}\n\nTo confirm, send back the envelope above unchanged. After it add "
            "one line: the route and the id in their brackets, a space, and the word CONFIRMED.\n"
        )


def seal(fields: Iterable[tuple[str, str]]) -> Packet:
    """A packet with a line for each field, so that no text can pose as a marker or an echo."""
    body = "\n".join(one_line(f"{name}: {text}") for name, text in fields)
    return Packet(ROUTE, content_hash(body)[:_ID_LENGTH].upper(), body)


def one_line(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))


def validate_payload_envelope(rendered: str) -> bool:
    """Whether the text is one envelope, whose header and footer agree."""
    try:
        return not _unwrap(rendered.strip())[1]
    except InputError:
        return False


def payload_echo_confirmed(route: str, payload_id: str, echo: str) -> bool:
    return echo.strip() == f"[{route}] [{payload_id}] CONFIRMED"


def check_reply(sent: Packet, reply: str) -> None:
    """Refuse a reply unless it returns the packet that was sent, and echoes that packet's id."""
    returned, around = _unwrap(reply)
    if (returned.route, returned.payload_id) != (sent.route, sent.payload_id):
        raise InputError(
            f"the reply holds packet [{returned.route}] [{returned.payload_id}], "
            f"but [{sent.route}] [{sent.payload_id}] was sent"
        )
    if returned.body_hash != sent.body_hash:
        raise InputError(f"the body of packet {sent.payload_id} was changed")
    echoes = (line.removeprefix("PAYLOAD_ECHO:") for line in around)
    if not any(payload_echo_confirmed(sent.route, sent.payload_id, echo) for echo in echoes):
        raise InputError(f"the reply lacks the line '[{sent.route}] [{sent.payload_id}] CONFIRMED'")


def _unwrap(text: str) -> tuple[Packet, list[str]]:
    """The one envelope in a text, and the lines around it. Editors may change line ends."""
    lines = [line.strip() for line in text.splitlines()]
    marks = [n for n, line in enumerate(lines) if line.startswith(_MARKERS)]
    if len(marks) != 2 or not (header := _BEGIN.fullmatch(lines[marks[0]])):
        raise InputError("the reply must hold one envelope, from BEGIN_PAYLOAD to END_PAYLOAD")
    (first, last), (route, payload_id) = marks, header.groups()
    if lines[last] != f"END_PAYLOAD [{route}] [{payload_id}]":
        raise InputError("the envelope's last line does not match its first")
    body = "\n".join(lines[first + 1 : last])
    return Packet(route, payload_id, body), lines[:first] + lines[last + 1 :]
