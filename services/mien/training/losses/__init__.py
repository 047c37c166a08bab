"""Losses beyond those that torch has."""
