"""The HTTP API, a file for each page. Names go in the query, since a path cannot hold all."""
