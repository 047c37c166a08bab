"""From an aligned crop to the vector that stands for a face."""
