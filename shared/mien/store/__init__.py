"""The SQL schema, its migrations and the connection to it."""
