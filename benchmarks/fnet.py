"""The shipped FNet beside MobileFaceNet, both in onnxruntime on one core."""

import numpy as np
import torch

from benchmarks.common import race, report, scratch_engine
from mien.models.trained import BareModel, shipped_model
from mien.training.export import to_onnx
from mien.training.nets.mobile import fnet, mobilefacenet

FACES = 200


def main() -> None:
    crops = np.random.default_rng(0).integers(256, size=(FACES, 1, 112, 112, 3), dtype=np.uint8)
    peer = BareModel("mobilefacenet", to_onnx(mobilefacenet(), torch.rand(2, 3, 112, 112)))
    with scratch_engine() as mien:
        ours, theirs = mien.runtime.load(shipped_model("fnet")), mien.runtime.load(peer)
    times = race(5, fnet=lambda: list(map(ours, crops)), peer=lambda: list(map(theirs, crops)))
    sizes = [sum(each.numel() for each in make().parameters()) for make in (fnet, mobilefacenet)]
    for name, size, time in zip(("FNet", "MobileFaceNet"), sizes, times.values(), strict=True):
        report(f"{name}: weights", size)
        report(f"{name}: milliseconds a face", 1000 * time / FACES)
    report("smaller by", 1 - sizes[0] / sizes[1], least=0.45)
    report("times as fast", times["peer"] / times["fnet"], least=1.75)


if __name__ == "__main__":
    main()
