"""The client of a wheelyard. Every interpreter imports this file after `use`, so it imports nothing."""

__version__ = "0.3.0"
