"""An edge agent's process, and a line to its stack that can be cut."""

import socket
import sys
import threading
from contextlib import suppress

AS_ON_A_BOARD = """
import sys
sys.modules.update(dict.fromkeys("torch tvm onnxruntime redis celery psycopg fastapi".split()))
from mien.cli.main import main
main()
"""


def agent_command(data, *arguments):
    return list(map(str, [sys.executable, "-c", AS_ON_A_BOARD, "--data", data, "edge", *arguments]))


class Line:
    """Passes TCP on to a loopback port, while it is not cut."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._port, self._open, self.is_cut = port, [], False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        while self._open:
            with suppress(OSError), self._open.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._open.append(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self.is_cut:
                    near.close()
                    continue
                self._open += near, (far := socket.create_connection(("127.0.0.1", self._port)))
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    @staticmethod
    def _pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
