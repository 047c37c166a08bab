"""Work in flight between the services, on Redis streams. Nothing here has to last."""
