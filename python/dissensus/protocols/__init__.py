"""The protocols. They take events and return verdicts, and do no I/O."""
