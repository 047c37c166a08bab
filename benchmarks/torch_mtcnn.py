"""MTCNN as it is usually written in torch, with none of Mien's shortcuts."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

POOLINGS = {"pnet.pt": [2], "rnet.pt": [3, 3], "onet.pt": [3, 3, 2]}


def forward(weights, images, poolings):
    """From RGB 0..255: the probability of a face, the box's shifts, and any landmarks."""

    def layer(name, flow):
        if name.startswith("dense") and flow.dim() == 4:
            flow = flow.permute(0, 3, 2, 1).flatten(1)
        apply = functional.linear if name.startswith("dense") else functional.conv2d
        return apply(flow, weights[f"{name}.weight"], weights[f"{name}.bias"])

    names = sorted({key.partition(".")[0] for key in weights if not key.startswith("prelu")})
    flow = (images - 127.5) / 128
    for number, name in enumerate((each for each in names if "_" not in each), 1):
        flow = functional.prelu(layer(name, flow), weights[f"prelu{number}.weight"])
        if number <= len(poolings):
            flow = functional.max_pool2d(flow, poolings[number - 1], 2, ceil_mode=True)
    classes, *rest = (layer(name, flow) for name in names if "_" in name)
    return torch.cat([classes.softmax(1)[:, 1:], *rest], dim=1).numpy()


class TorchMtcnn:
    def __init__(self, folder: Path, min_face: int) -> None:
        self._weights = {name: torch.load(folder / name, weights_only=True) for name in POOLINGS}
        self._min_face = min_face

    def detect(self, pixels: np.ndarray) -> np.ndarray:
        image = torch.tensor(pixels).permute(2, 0, 1)[None].float()
        scale, levels = 12 / self._min_face, [np.empty((0, 9))]
        while min(pixels.shape[:2]) * scale >= 12:
            level = functional.interpolate(image, scale_factor=scale, mode="area")
            (output,) = self._run("pnet.pt", level)
            y, x = np.nonzero(output[0] >= 0.6)
            cells = np.column_stack([2 * x, 2 * y, 2 * x + 12, 2 * y + 12]) / scale
            levels.append(_distinct(np.c_[cells, output[:, y, x].T], 0.5))
            scale *= 0.709
        rows = _distinct(np.concatenate(levels), 0.7)
        for net, side in (("rnet.pt", 24), ("onet.pt", 48)):
            if not len(rows):
                return np.empty((0, 4))
            squares = _squares(_shifted(rows))
            windows = torch.cat([_window(image, square, side) for square in squares])
            rows = np.c_[squares, self._run(net, windows)[:, :5]]
            rows = _distinct(rows[rows[:, 4] >= 0.7], 0.7)
        return _distinct(np.c_[_shifted(rows), rows[:, 4]], 0.4)[:, :4]

    def _run(self, net, images):
        return forward(self._weights[net], images, POOLINGS[net])


def _distinct(rows, overlap):
    boxes = np.c_[rows[:, :2], rows[:, 2:4] - rows[:, :2]]
    return rows[np.array(cv2.dnn.NMSBoxes(boxes.tolist(), rows[:, 4].tolist(), 0, overlap), int)]


def _shifted(rows):
    return rows[:, :4] + rows[:, 5:9] * np.tile(rows[:, 2:4] - rows[:, :2], 2)


def _squares(boxes):
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True).clip(2) / 2
    return np.c_[centres - halves, centres + halves].round()


def _window(image, square, side):
    left, top, right, bottom = square.astype(int).tolist()
    inside = image[..., max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    margins = (
        max(-left, 0),
        max(right - image.shape[3], 0),
        max(-top, 0),
        max(bottom - image.shape[2], 0),
    )
    return functional.interpolate(functional.pad(inside, margins), side, mode="area")
