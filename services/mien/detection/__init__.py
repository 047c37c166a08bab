"""Finding faces in photos and video, with their landmarks, pose, quality and aligned crop."""
