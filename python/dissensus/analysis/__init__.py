"""Batch analysis of recorded sessions."""
