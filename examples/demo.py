"""Enrol Grace Hopper, then find her in a clip where a stranger crosses her path."""

import shlex
import subprocess
import sys
from pathlib import Path

from examples.scenes import crossing, portrait, write_video


def mien(*arguments: str) -> None:
    print(f"\n$ mien {shlex.join(arguments)}", flush=True)
    if status := subprocess.call([sys.executable, "-m", "mien.cli", *arguments]):
        sys.exit(status)


Path("demo").mkdir(exist_ok=True)
portrait("grace").save("demo/grace.jpg")
write_video(Path("demo/hall.mp4"), crossing())

gallery = ("--data", "demo/gallery")
mien("enroll", "Grace Hopper", "demo/grace.jpg", *gallery)
mien("analyze", "demo/hall.mp4", "--out", "demo/named.mp4", "--jsonl", "demo/named.jsonl", *gallery)
print("\nNow play demo/named.mp4.")
