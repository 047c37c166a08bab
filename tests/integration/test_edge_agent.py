"""`mien edge run` and `mien edge bench`, on a machine that has only what a board has."""

import json
import os
import subprocess

import pytest

from tests.agents import agent_command


@pytest.fixture
def edge(tmp_path, bundle):
    def run(verb, *arguments, status=0, **variables):
        command = agent_command(tmp_path / "gallery", verb, "--bundle", bundle, *arguments)
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def faces_in(lines):
    return [json.loads(line)["faces"] for line in lines]


def test_through_opencl_it_names_the_sitcoms_six_as_the_engine_does(edge, mien, dataset):
    mien.enroll_folder(dataset / "videos/sitcom_people")
    done = edge("run", clip := dataset / "videos/sitcom_720p.mp4", "--jsonl", "-")
    assert "Embedding on" in done.stderr
    assert "Portable Computing Language" in done.stderr
    assert "not a GPU" in done.stderr
    ours = [[face["person"] for face in faces] for faces in faces_in(done.stdout.splitlines())]
    theirs = [[face.person for face in result.faces] for result in mien.analyze(clip)]
    assert {name for names in ours for name in names if name} == {p.name for p in mien.people()}
    assert ours == theirs


def test_the_cpu_alone_gives_the_engines_answers(edge, knows_grace, media, tmp_path):
    clip, options = media / "crossing.mp4", ("--expression", "--device", "cpu", "--jsonl", "-")
    done = edge("run", clip, *options, OCL_ICD_VENDORS=str(tmp_path / "none"))

    def answers(lines):
        return [
            [
                (face["track"], face["person"], (face["expression"] or {}).get("label"))
                for face in faces
            ]
            for faces in faces_in(lines)
        ]

    expected = answers(each.to_json() for each in knows_grace.analyze(clip, expression=True))
    assert answers(done.stdout.splitlines()) == expected
    assert "Grace" in done.stderr


def test_a_missing_gpu_is_an_error_to_run_and_advice_from_bench(edge, media, tmp_path):
    no_drivers = {"OCL_ICD_VENDORS": str(tmp_path / "none")}
    done = edge("run", media / "crossing.mp4", status=1, **no_drivers)
    assert "no OpenCL device" in done.stderr
    done = edge("bench", **no_drivers)
    assert done.stdout.count(" ms") == 6
    assert "Use --device cpu" in done.stdout
