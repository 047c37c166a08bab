"""Write the Python stubs of `proto/` into `shared/`, or into the folder given."""

import os
import sys
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).parents[1]


def main() -> int:
    out = sys.argv[1] if len(sys.argv) > 1 else ROOT / "shared"
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)  # mypy-protobuf's plugins
    return protoc.main(
        [
            "protoc",
            f"--proto_path={ROOT / 'proto'}",
            f"--proto_path={files('grpc_tools') / '_proto'}",
            f"--python_out={out}",
            f"--grpc_python_out={out}",
            f"--mypy_out=quiet:{out}",
            f"--mypy_grpc_out=quiet,only_sync:{out}",
            *map(str, sorted(ROOT.glob("proto/mien/v1/*.proto"))),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
