"""The MCP server: verification and the stuck detector, as tools that a model can call."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field, StrictInt

import dissensus as ds
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import Ledger

_APPENDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)

Paths = Annotated[
    list[str | bool | int | float | dict[str, Any] | None],
    Field(
        description="Independent answers to one question. Each is text, or an object with "
        "`result` and perhaps `confidence` from 0 to 1. Give null for a path that failed."
    ),
]
Threshold = Annotated[
    StrictInt | None,  # Or 1.0, meant as a share, would ask for one path and not for all.
    Field(description="How many paths must agree. By default a majority, and at least 2."),
]
Messages = Annotated[
    list[str | dict[str, Any]],
    Field(
        description="The conversation in order: objects with `speaker` and `text`, or chat "
        "messages with `role` and `content`, tool calls and results included."
    ),
]


class _Recorded(BaseModel):
    success: Literal[True] = True  # A failure is a tool error, not a result.
    timestamp: datetime
    action: str


class Consensus(_Recorded):
    result: Literal["CONSENSUS", "UNKNOWN"]
    paths_count: int
    threshold: int
    claim: str | None
    supporters: list[int]
    agreement: float
    sovereign_gap: float | None
    explanation: str
    verdict_id: str


class Gap(_Recorded):
    gap_id: str
    status: Literal["recorded"] = "recorded"


class Loops(BaseModel):
    stuck: bool
    stuck_at: int | None
    recovered_at: int | None
    stuck_kind: str | None
    stuck_score: float
    reason: str | None
    turns: int


class _StrictServer(MCPServer):
    """The SDK drops an argument that it does not know, and a verdict would then ignore it."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        known = schemas[name]["properties"] if name in schemas else arguments
        if unknown := sorted(arguments.keys() - known):
            raise ToolError(f"{name} has no argument {unknown[0]!r}: it takes {', '.join(known)}")
        return await super().call_tool(name, arguments, context)


def create_server(ledger: Path) -> MCPServer:
    server = _StrictServer("dissensus", version=version("dissensus"), log_level="WARNING")

    @server.tool(annotations=_APPENDS)
    def resolve_consensus(
        paths: Paths, threshold: Threshold = None, question: str | None = None
    ) -> Consensus:
        """Say whether enough independent answers state the same claim, and record the verdict.

        Pass the question if you have it. UNKNOWN means that no claim may be given as agreed.
        """
        with _reported():
            verdict = ds.verify(paths, question, threshold)
            with Ledger(ledger) as book:
                record = Aletheia(book).record(verdict, question)
        return Consensus(
            timestamp=record.time,
            action="resolve_consensus",
            result="CONSENSUS" if verdict.verified else "UNKNOWN",
            paths_count=len(paths),
            threshold=verdict.quorum,
            claim=verdict.claim,
            supporters=verdict.supporters,
            agreement=verdict.agreement,
            sovereign_gap=verdict.sovereign_gap,
            explanation=verdict.explain(),
            verdict_id=record.id,
        )

    @server.tool(annotations=_APPENDS)
    def log_sovereign_gap(gap_description: str, severity: str) -> Gap:
        """Record that confidence outran knowledge. Severity is a word such as low or high."""
        with _reported(), Ledger(ledger) as book:
            entry = Aletheia(book).log_gap(gap_description, severity)
        return Gap(timestamp=entry.time, action="log_sovereign_gap", gap_id=entry.subject)

    @server.tool(annotations=_READS)
    def check_transcript(messages: Messages) -> Loops:
        """Say whether a conversation went round in circles, and cite the turns, counted from 0."""
        [row] = ds.evaluate([{"turns": messages}]).to_pylist()
        if row["status"] != "ok":
            cause = row["error"] or "the transcript has nothing to judge"
            raise ToolError(cause.removeprefix(f"{row['source']}: "))
        if row["turns"] == 1:  # A whole log that was pasted as one text would read as healthy.
            raise ToolError("one message cannot loop: give each turn as a message of its own")
        return Loops.model_validate(row)

    return server


@contextmanager
def _reported() -> Iterator[None]:
    """The SDK hides the message of any error but its own."""
    try:
        yield
    except ds.DissensusError as error:
        raise ToolError(str(error)) from None
