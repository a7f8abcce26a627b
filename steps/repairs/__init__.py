"""Mends a build that time has broken: see docs/reference/repairs.md. Only `acting` touches files."""
