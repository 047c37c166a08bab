"""The user's own models, kept in the database."""
