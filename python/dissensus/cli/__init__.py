"""The `dissensus` command."""
