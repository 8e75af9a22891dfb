import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MARKET = """
duration = "2h"
[market]
tokens = ["OTTER", "WAFFLE"]
[cohort.crowd]
vaults = 30
sliders = { trading_activity = 5 }
[window.late]
from = "1h"
to = "2h"
[variant.usual]
[variant.dear]
market.fee = "5%"
"""

PILOT = """
extends = "market.toml"
[cohort.pilot]
vaults = 2
agent = "llm"
model = "scripted"
deposit = 1.234567890123456
[model.scripted]
url = "{url}"
name = "scripted"
concurrency = 2
retries = 0
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with a small `market.toml`."""
    monkeypatch.chdir(tmp_path)
    Path("market.toml").write_text(MARKET)
    return tmp_path


@pytest.fixture
def cli():
    def run(*arguments, exits=0):
        done = subprocess.run(
            [sys.executable, "-m", "prelaunch", *arguments], capture_output=True, text=True, check=False
        )
        assert done.returncode == exits, done.stderr
        return done

    return run


@pytest.fixture
def files():
    """All that is in a folder, by relative path."""
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@pytest.fixture
def scripted():
    """Starts a server that answers each request's body with what a function makes of it, and gives its URL."""
    servers = []

    def start(script, tls=None):
        class Handler(Completions):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.send(script(request))

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        server.request_queue_size = 128
        server.server_bind()
        server.server_activate()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/v1"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class Model(ThreadingHTTPServer):
    """It buys for one request's seed in three, and otherwise observes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Completions)
        self.keys, self.delay, self.babbles, self.buys_in_text = [], 0, False, False

    @property
    def calls(self):
        return len(self.keys)

    def wait_for(self, calls):
        deadline = time.monotonic() + 120
        while self.calls < calls:
            assert time.monotonic() < deadline, f"only {self.calls} of {calls} calls came"
            time.sleep(0.005)


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        time.sleep(self.server.delay)
        name, arguments = "record_observation", {"content": "Nothing moves."}
        if request["seed"] % 3 == 0:
            name, arguments = "buy_token", {"token": "OTTER", "spend_pct": 7, "content": "It rises."}
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        message = {"content": "Hmm."} if self.server.babbles else {"tool_calls": [call]}
        if self.server.buys_in_text and name == "buy_token":
            message = {"content": json.dumps({"name": name, "arguments": arguments})}
        self.send({"choices": [{"message": {"role": "assistant", **message}, "finish_reason": "stop"}]})

    def send(self, reply):
        body = json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model(project):
    """A scripted server, and a `pilot.toml` that asks it."""
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        Path("pilot.toml").write_text(PILOT.format(url=f"http://127.0.0.1:{server.server_port}/v1"))
        yield server
        server.shutdown()
