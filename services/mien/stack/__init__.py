"""Running the services: one in this process, or all as its children."""
