"""Recognition beside the camera, on models that TVM has compiled."""
