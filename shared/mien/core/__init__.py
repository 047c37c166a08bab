"""The vocabulary that every stage shares: values, protocols, geometry, settings and errors."""
