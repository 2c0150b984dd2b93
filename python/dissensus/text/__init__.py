"""Encoders, claims and equivalence."""
