"""Networks. An expression network has `features`, and then a linear `classifier`."""
