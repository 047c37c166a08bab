"""Training: one loop, and the recipes that it runs. Only this package imports torch."""
