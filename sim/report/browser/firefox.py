"""A stock Firefox, over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from websockets.sync.client import connect
from websockets.sync.connection import Connection

from pointing import SCREENS, Pointer

# Whatever it would fetch for itself goes to a closed port.
PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 9,
    "network.proxy.socks5_remote_dns": True,
    "dom.navigation.navigationRateLimit.count": 0,
}


class FirefoxTab:
    def __init__(self, socket: Connection) -> None:
        self._socket, self._sent = socket, 0
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url: str, pointer: Pointer) -> None:
        width, height = SCREENS[pointer]
        self._call("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": height})
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, script: str) -> str:
        done = self._call("script.evaluate", expression=script, target={"context": self._context}, awaitPromise=True)
        if done["type"] != "success":
            raise RuntimeError(done["exceptionDetails"]["text"])
        return str(done["result"]["value"])

    def press(self, x: int, y: int, pointer: Pointer) -> None:
        steps = [
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": steps}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method: str, **parameters: object) -> dict[str, Any]:
        self._sent += 1
        self._socket.send(json.dumps({"id": self._sent, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(timeout=120))).get("id") != self._sent:
            pass
        if answer["type"] == "error":
            raise RuntimeError(f"{method}: {answer['message']}")
        return dict(answer["result"])


@contextmanager
def firefox_tab(program: Path) -> Iterator[FirefoxTab]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
        (Path(profile) / "user.js").write_text("".join(lines), encoding="utf-8")
        line = [str(program), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            try:
                addresses = (found[0] for said in process.stderr or () if (found := re.search(r"ws://\S+", said)))
                address = next(addresses, None)
                if address is None:
                    raise RuntimeError(f"{program} ended before it listened")
                with connect(f"{address}/session", proxy=None) as socket:
                    yield FirefoxTab(socket)
            finally:
                process.kill()
