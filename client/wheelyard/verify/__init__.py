"""Tries a yard's wheels on this machine's GPU. Only `python -m wheelyard test` imports this package."""
