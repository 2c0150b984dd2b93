"""The Consensus Hardening Protocol: no decision locks on agreement alone."""
