"""Head pose from five landmarks, by EPnP (Lepetit, Moreno-Noguer and Fua, 2009)."""

import math

import cv2
import numpy as np

from mien.core.arrays import Floats, unit

# An average adult's eyes, nose tip and mouth corners, in millimetres: right, down and away.
HEAD = np.array([[-31.5, -36, 0], [31.5, -36, 0], [0, 0, -28], [-26, 36, -3], [26, 36, -3]])
# The lens is unknown, so each face is taken as seen head-on from about a metre and a half.
CAMERA = np.diag([35.0, 35.0, 1.0])


def head_poses(landmarks: Floats) -> Floats:
    """Yaw, pitch and roll in degrees: positive towards the picture's right, up, and clockwise."""
    points = landmarks - landmarks.sum(axis=1, keepdims=True) / len(HEAD)
    points = unit(points.reshape(-1, 2 * len(HEAD))).reshape(landmarks.shape) * math.sqrt(len(HEAD))
    return np.array([_solve(each) for each in points]).reshape(-1, 3)


def _solve(points: Floats) -> tuple[float, float, float]:
    _, vector, _ = cv2.solvePnP(HEAD, points, CAMERA, None, flags=cv2.SOLVEPNP_EPNP)
    rotation = cv2.Rodrigues(vector)[0].tolist()
    # The head turns (yaw) after it nods (pitch), and the picture is then rolled.
    yaw = math.atan2(rotation[2][0], math.hypot(rotation[2][1], rotation[2][2]))
    pitch = -math.atan2(rotation[2][1], rotation[2][2])
    roll = math.atan2(rotation[1][0], rotation[0][0])
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)
