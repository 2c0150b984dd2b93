"""Each engine is a pure function from sheets and settings to a result."""
