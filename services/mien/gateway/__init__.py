"""The front door of the stack, and its Python client, `mien.gateway.client.Client`."""
