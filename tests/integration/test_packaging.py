import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_works_without_the_checkout(tmp_path, media):
    run("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    pages = [
        {path.name for path in (root / "mien/console/static").iterdir()}
        for root in (tmp_path / "site", ROOT / "services")
    ]
    assert pages[0] == pages[1]
    # -S skips the .pth file by which the checkout is installed.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    arguments = "-S", "-m", "mien.cli", "enroll", "Grace", media / "grace.jpg", "--data", "gallery"
    assert "Enrolled Grace" in run(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})


def test_the_demo(tmp_path):
    printed = run("-m", "examples.demo", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert re.search(r"Grace Hopper +\d+ frames", printed)
    assert "(strangers)" in printed
