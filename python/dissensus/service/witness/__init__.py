"""The page on which people decide what the protocols leave to them."""
