"""Cameras on loopback, which can be made to stall, to cut the line and to go away."""

import base64
import contextlib
import copy
import io
import itertools
import re
import socket
import struct
import threading
import time
from fractions import Fraction

import av
from PIL import Image


class LoopbackCamera:
    scheme = ""

    def __init__(self, frames, fps=25, login=None, at=("127.0.0.1", 0)):
        self.fps = fps
        self.login = login
        self.connections = 0
        self.stalled = False
        self._payloads = self.encode(frames)
        self._clients = []
        self.host, self.port = at
        self.start()

    @property
    def url(self):
        login = f"{self.login}@" if self.login else ""
        return f"{self.scheme}://{login}{self.host}:{self.port}/live"

    def start(self):
        self._listener = socket.create_server((self.host, self.port))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def another(self, ahead):
        """One more camera on the same footage, so many whole seconds further on."""
        other, at = copy.copy(self), ahead * self.fps % len(self._payloads)
        other.port, other._clients = 0, []
        other._payloads = self._payloads[at:] + self._payloads[:at]
        other.start()
        return other

    def cut(self):
        while self._clients:
            with contextlib.suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def stop(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                self.connections += 1
                self._clients.append(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, client.makefile("rb") as requests:
            while request := b"".join(itertools.takewhile(bytes.strip, requests)).decode():
                if self.answer(client, request):
                    self._play(client)

    def _play(self, client):
        started = self.started = time.monotonic()
        sequence = itertools.count()
        for index, payload in enumerate(itertools.cycle(self._payloads)):
            time.sleep(max(started + index / self.fps - time.monotonic(), 0))
            if client not in self._clients:
                return
            if not self.stalled:
                client.sendall(self.wrap(payload, index, sequence))

    def _is_allowed(self, request):
        return not self.login or base64.b64encode(self.login.encode()).decode() in request


REFUSAL = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\n'


class MjpegCamera(LoopbackCamera):
    scheme = "http"

    def encode(self, frames):
        files = [io.BytesIO() for _ in frames]
        for pixels, file in zip(frames, files, strict=True):
            Image.fromarray(pixels).save(file, "JPEG")
        return [file.getvalue() for file in files]

    def answer(self, client, request):
        if not self._is_allowed(request):
            client.sendall(f"HTTP/1.1 {REFUSAL}Content-Length: 0\r\n\r\n".encode())
            return False
        client.sendall(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=b\r\n\r\n"
        )
        return True

    def wrap(self, jpeg, index, sequence):
        return b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (
            len(jpeg),
            jpeg,
        )


class RtspCamera(LoopbackCamera):
    """H.264 in RTP, interleaved in the RTSP connection (RFC 2326 and RFC 6184)."""

    scheme = "rtsp"
    SDP = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
        "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
    )

    def encode(self, frames):
        codec = av.CodecContext.create("libx264", "w")
        codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, self.fps)
        codec.framerate = self.fps
        codec.options = {"preset": "veryfast", "tune": "zerolatency", "g": str(self.fps)}
        codec.options["x264-params"] = "slice-max-size=60000:scenecut=0"
        codec.height, codec.width = frames[0].shape[:2]
        payloads = []
        for pixels in frames:
            packets = codec.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24"))
            payloads += [re.split(b"\x00?\x00\x00\x01", bytes(packet))[1:] for packet in packets]
        return payloads

    def answer(self, client, request):
        method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
        status = "200 OK\r\nSession: 1\r\n" if self._is_allowed(request) else REFUSAL
        body = self.SDP if method == "DESCRIBE" and status != REFUSAL else ""
        transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n" * (method == "SETUP")
        headers = f"CSeq: {number}\r\n{transport}Content-Length: {len(body)}\r\n"
        client.sendall(f"RTSP/1.0 {status}{headers}\r\n{body}".encode())
        return method == "PLAY"

    def wrap(self, units, index, sequence):
        data = b""
        for unit in units:
            kind = 96 | 0x80 * (unit is units[-1])
            stamp = index * 90_000 // self.fps % 2**32
            rtp = struct.pack("!BBHII", 0x80, kind, next(sequence) % 2**16, stamp, 1) + unit
            data += struct.pack("!cBH", b"$", 0, len(rtp)) + rtp
        return data
