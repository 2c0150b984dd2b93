"""`dissensus mcp`."""

from dissensus.cli.options import DEFAULT_LEDGER, LedgerPath
from dissensus.errors import import_extra


def mcp(ledger: LedgerPath = DEFAULT_LEDGER) -> None:
    """Offer MCP tools on standard input and output (mcp extra)."""
    import_extra("mcp.server.mcpserver", "mcp")
    from dissensus.integrations.mcp import create_server

    create_server(ledger).run()
