import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def dead_url():
    """A loopback address on which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


class Server:
    """A loopback server. `answer` gives the body for a path, or None.

    `faults` maps a part of a path to what goes wrong on its next requests: a status, "cut" or "stall".
    """

    def __init__(self):
        self.requests = []
        self.headers = []
        self.faults = {}
        self._closing = threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(ConnectionError):
                    server._serve(self)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path):
        raise NotImplementedError

    def count(self, part):
        return sum(part in path for path in self.requests)

    def _serve(self, handler):
        self.requests.append(handler.path)
        self.headers.append(handler.headers)
        fault = next((faults.pop(0) for part, faults in self.faults.items() if part in handler.path and faults), None)
        answer = self.answer(handler.path)
        status, headers, body = answer if isinstance(answer, tuple) else (404 if answer is None else 200, {}, answer)
        if isinstance(fault, int):
            status, body = fault, None
        body = b"<html>sorry</html>" if body is None else body
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), "ETag": f'"{hash(body)}"', **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        if handler.command == "GET":
            handler.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self._closing.wait(60)

    def close(self):
        if not self._closing.is_set():
            self._closing.set()
            self._http.shutdown()
            self._http.server_close()
