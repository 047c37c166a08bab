"""Weight files: what they are, how they are fetched and prepared, and what runs them."""
