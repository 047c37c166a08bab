"""LFW's ten folds, and strangers in a gallery of 1,000 beside the recipe."""

import json
import subprocess
from tempfile import TemporaryDirectory

from benchmarks.common import MIEN, data_folder, report
from benchmarks.peers import Peer
from mien.evaluation.open_set import halves, search_rates, split_for_search
from mien.media.sources import photos_by_person


def evaluate(protocol, dataset) -> dict[str, float]:
    with TemporaryDirectory() as out:
        command = [MIEN, "eval", protocol, dataset, "--json", "--out", out]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    lfw = data_folder() / "lfw"
    report("LFW, ten folds", evaluate("lfw", lfw)["lfw_accuracy"], least=0.994)
    targets = {"strangers_named": {"most": 0.01}, "enrolled_named_right": {"least": 0.96}}
    for name, value in evaluate("strangers", lfw).items():
        report(f"Mien: {name}", value, **targets.get(name, {}))

    references, probes = split_for_search(halves(photos_by_person(lfw / "images"))[1], 1000)
    peer = Peer()
    peer.enroll(references)
    answers = [peer.central_person(path) for _, path in probes]
    for name, value in search_rates([truth for truth, _ in probes], answers).items():
        report(f"recipe: {name}", value)


if __name__ == "__main__":
    main()
