#!/usr/bin/env bash
# Fills a folder with what a board has: Debian's arm64 Python, and Mien's `edge` extra.
#   make-root.sh FOLDER     needs mmdebstrap and a network
set -euo pipefail
rm -rf "$1"
mkdir -p "$1"
mmdebstrap --quiet --variant extract --architectures arm64 --include python3,libstdc++6 bookworm "$1"
python3 -m pip install --quiet --target "$1/usr/lib/python3/dist-packages" --only-binary :all: \
  --python-version 3.11 --platform=manylinux{2014,_2_{17..36}}_aarch64 "$(dirname "$0")/../..[edge]"
