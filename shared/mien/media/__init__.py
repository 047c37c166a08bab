"""Photos, video files and cameras in; annotated photos and video out."""
