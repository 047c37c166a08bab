"""Files that travel in pieces."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from mien.core.errors import BusyError, TooLargeError
from mien.serving.status import as_text
from mien.v1.media_pb2 import Chunk

CHUNK_BYTES = 2**20
MAX_FILE_BYTES = 64 * 2**30


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def chunks_of(file: IO[bytes], label: str) -> Iterator[Chunk]:
    yield Chunk(name=as_text(label), size=os.fstat(file.fileno()).st_size)
    yield from (Chunk(data=piece) for piece in pieces_of(file))


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A file without a name, which not even a crash leaves behind."""
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        raise BusyError(f"the server cannot hold the file: {error.strerror}") from error


@contextmanager
def received(chunks: Iterable[Chunk]) -> Iterator[tuple[IO[bytes], str]]:
    """The whole file, open at its start, and what to call it."""
    label = ""
    with scratch_file() as file:
        for chunk in chunks:
            label = label or as_text(chunk.name) or "the file"
            data = chunk.data
            if max(chunk.size, file.tell() + len(data)) > MAX_FILE_BYTES:
                raise TooLargeError(f"{label}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
            file.write(data)
        file.seek(0)
        yield file, label or "the file"
