"""The web console: an HTTP API over the interface that the command uses, and pages over that."""
