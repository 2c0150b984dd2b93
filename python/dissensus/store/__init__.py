"""What outlives a process: the ledger, and the records that are read from it."""
