import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mtirt.core.errors import InputError
from mtirt.io.files import download

CONTENT = b"a,b\n1,2\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/hang-up":
            return
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(99 if self.path == "/cut" else len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once(server, tmp_path):
    output = tmp_path / "new" / "data.csv"
    for _ in range(2):
        download(f"{server.url}/data", SHA256.upper(), output)
    assert output.read_bytes() == CONTENT
    assert server.asked == ["/data"]
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("data", f"the checksum is {SHA256}"),
        ("absent", "answered 404"),
        ("cut", "broke off"),
        ("hang-up", "no connection"),
    ],
)
def test_a_failure_changes_nothing(server, tmp_path, path, message):
    output = tmp_path / "data.csv"
    output.write_text("old")
    with pytest.raises(InputError, match=message):
        download(f"{server.url}/{path}", "0" * 64, output)
    assert output.read_text() == "old"
    assert list(tmp_path.iterdir()) == [output]
