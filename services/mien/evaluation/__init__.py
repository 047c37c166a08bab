"""The standard protocols, run on the same stages that name people."""
