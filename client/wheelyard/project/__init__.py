"""`use --project`: the settings of a uv, Poetry or PDM project, and the backend that uv calls."""
