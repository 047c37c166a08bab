"""LFW's ten folds, and strangers in a gallery of 1,000 beside the recipe."""

import json
from tempfile import TemporaryDirectory

from benchmarks.common import command, data_folder, report, unseen_people
from benchmarks.peers import Peer
from mien.evaluation.open_set import search_rates, split_for_search


def evaluate(protocol, dataset) -> dict[str, float]:
    with TemporaryDirectory() as out:
        return json.loads(command("eval", protocol, dataset, "--json", "--out", out))


def main() -> None:
    data = data_folder()
    lfw = data / "lfw"
    report("LFW, ten folds", evaluate("lfw", lfw)["lfw_accuracy"], least=0.994)
    targets = {"strangers_named": {"most": 0.01}, "enrolled_named_right": {"least": 0.96}}
    for name, value in evaluate("strangers", lfw).items():
        report(f"Mien: {name}", value, **targets.get(name, {}))

    references, probes = split_for_search(unseen_people(data), 1000)
    peer = Peer()
    peer.enroll(references)
    answers = [peer.central_person(path) for _, path in probes]
    for name, value in search_rates([truth for truth, _ in probes], answers).items():
        report(f"recipe: {name}", value)


if __name__ == "__main__":
    main()
