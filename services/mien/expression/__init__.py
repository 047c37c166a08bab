"""How a face looks: one of seven expressions, from its aligned crop."""
