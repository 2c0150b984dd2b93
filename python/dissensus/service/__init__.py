"""The HTTP service, which `dissensus serve` runs. It needs the service extra."""
