"""The one reader behind every engine: files become sheets, and sheets become typed tables."""
