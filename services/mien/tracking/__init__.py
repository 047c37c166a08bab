"""Joining the faces of a video into tracks, and choosing the few crops worth embedding."""
