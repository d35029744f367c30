"""A forge on loopback. It is an https proxy that answers for github.com itself, and passes nothing on."""

import base64
import contextlib
import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOGIN = "me:hush-hush"


class Forge:
    """It serves the git repositories and files below `folder`. Those in `private/` need LOGIN."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = []
        """Each one's path, and whether it had credentials."""
        folder.mkdir(parents=True)
        certificate, key = folder / "certificate.pem", folder / "key.pem"
        subject = ["-subj", "/CN=github.com", "-addext", "subjectAltName=DNS:github.com"]
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-keyout", key, "-out", certificate]
        subprocess.run(["openssl", *request, *subject], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def do_CONNECT(self):
                if self.path != "github.com:443":
                    return self.send_error(403)
                self.send_response(200)
                self.end_headers()
                with contextlib.suppress(OSError), context.wrap_socket(self.connection, server_side=True) as inner:
                    Handler(inner, self.client_address, self.server)
                return None

            def do_GET(self):
                forge._serve(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        proxy = f"http://127.0.0.1:{self._http.server_port}"
        self.env = {"GIT_ALLOW_PROTOCOL": "file:https", "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        self.env |= dict.fromkeys(["https_proxy", "HTTPS_PROXY"], proxy)
        self.env |= dict.fromkeys(["GIT_SSL_CAINFO", "JULIA_SSL_CA_ROOTS_PATH"], str(certificate))

    @property
    def saw_credentials(self):
        return any(has_them for _, has_them in self.requests)

    def _serve(self, handler):
        (path, _, query), login = handler.path.partition("?"), handler.headers["Authorization"]
        self.requests.append((path, login is not None))
        body = handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        if path.startswith("/private/") and login != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            answer = b'401 No\r\nWWW-Authenticate: Basic realm="forge"\r\nContent-Length: 0\r\n\r\n'
        elif path.endswith(".tar.gz"):
            answer = b"200 OK\r\n\r\n" + (self.folder / path[1:]).read_bytes()
        else:
            env = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(self.folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": handler.headers["Git-Protocol"] or "",
                "REQUEST_METHOD": handler.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": handler.headers["Content-Type"] or "",
            }
            answer = (
                b"200 OK\r\n" + subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
            )
        head, _, content = answer.partition(b"\r\n\r\n")
        length = b"" if b"Content-Length" in head else b"\r\nContent-Length: %d" % len(content)
        handler.wfile.write(b"HTTP/1.0 " + head + length + b"\r\n\r\n" + content)

    def close(self):
        self._http.shutdown()
        self._http.server_close()
