"""Results of each kind, from a scripted model that writes markup wherever it can."""

import json
import subprocess
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# If any of this became markup, it would set `window.ran`, add an `.injected` element or ask for a file beside the page.
MARKUP = (
    '"></title></text></svg></blockquote></style><script>window.ran=1</script>'
    "<img class=injected src=missing.png onerror=window.ran=1>"
)
LONG_WORD = "W" * 150

SCENARIO = """
description = '''DESCRIPTION'''
duration = "40m"
market.tokens = ["OTTER", "WAFFLE", "SIGMA"]
token.SIGMA.launch_at = "10m"
harvest = { at = ["30m"], buyback = "5m" }
cohort.crowd = { vaults = 40, sliders.trading_activity = [1, 1, 1, 1, 1] }
experiment = { primary = "paralysis", cohort = "pilot", seeds = 2, max_invalid_rate = "20%" }
model.local = { url = "URL", name = '''MARKUP''' }
gate = [{ metric = "paralysis", max_increase = 0.5 }, { metric = "deposited_eth", max = 0.001 }]

[cohort.pilot]
vaults = 14
agent = "llm"
model = "local"
prompt = "calm.md"
holdings = { OTTER = "1000000" }
strategies = [{ text = '''MARKUP''' }]

[label.marked]
matches = "Fees"

[variant.calm]
[variant.a-bolder-prompt-with-a-very-long-name]
cohort.pilot.prompt = "bold.md"

[sweep]
"market.fee" = ["1%", "5%"]
"cohort.pilot.vars.tone" = ["plain", '''MARKUP''']
"""
PROMPT = """{% block system %}You trade for an owner.{% endblock %}
Be MOOD, {{ vault.id }}, in a {{ vars.tone | default("plain") }} way. MARKUP
You have {{ vault.eth }} ETH.{% for token in market.tokens %} {{ token.symbol }} {{ token.price_eth }}{% endfor %}
"""


@dataclass(frozen=True)
class Report:
    name: str
    path: Path
    # What it must have: links to sample decisions by the start of their targets, and `MARKUP` as text.
    links: tuple[str, ...] = ()
    quotes_markup: bool = False


def make_reports(prelaunch: Path, folder: Path) -> list[Report]:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    scenario = SCENARIO.replace("DESCRIPTION", f"Does a bolder prompt trade more? MARKUP {LONG_WORD}")
    scenario = scenario.replace("URL", f"http://127.0.0.1:{server.server_port}/v1")
    files = {"s.toml": scenario} | {f"{mood}.md": PROMPT.replace("MOOD", mood) for mood in ("calm", "bold")}
    for name, text in files.items():
        (folder / name).write_text(text.replace("MARKUP", MARKUP), encoding="utf-8")

    def make(name: str, command: str, *links: str, code: int = 0) -> Report:
        line = [str(prelaunch), *command.split(), "s.toml", "--chain", "native", "--out", name]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != code:
            raise RuntimeError(f"`{command}` exited with {done.returncode}:\n{done.stderr}")
        return Report(name, folder / name / "report.html", links, quotes_markup=True)

    # One gate always fails, which is exit 1.
    compare = "compare --no-cross-check"
    fitted = "--seeds 8 --set cohort.pilot.agent=fitted --set cohort.pilot.samples=100"
    crowded = "--set duration=3h --set cohort.pilot.vaults=30"
    try:
        return [
            make("run", "run", "cascade", "label", "herd", "stampede"),
            make("crowded", f"run {crowded}", "cascade"),
            make("comparison", compare, "label", code=1),
            make("invalid", f"{compare} --set experiment.max_invalid_rate=0%", code=3),
            make("fitted", f"{compare} {fitted}", code=1),
            make("sweep", "sweep --no-cross-check --set duration=35m --set cohort.pilot.vaults=6"),
            make("probe", "probe --points 60", "label"),
            make("why", "why --metric paralysis --budget 200"),
            make("stress", "stress --metric max_drawdown --runs 4 --no-cross-check --set cohort.pilot.vaults=6"),
        ]
    finally:
        server.shutdown()


class Model(BaseHTTPRequestHandler):
    """Sells often enough for a cascade, and gives each other kind of reply now and then."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        choice = {"index": 0, "message": reply_to(request["messages"][-1]["content"]), "finish_reason": "stop"}
        body = json.dumps({"model": "scripted", "choices": [choice], "usage": {"completion_tokens": 20}}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def reply_to(prompt: str) -> dict[str, object]:
    draw = zlib.crc32(prompt.encode()) % 20
    if draw == 0:
        return {"role": "assistant", "content": MARKUP}
    arguments: dict[str, object] = {"token": "OTTER", "spend_pct": 10, "content": f"{MARKUP} {LONG_WORD}"}
    if draw == 1:
        tool, arguments["token"] = "buy_token", MARKUP
    elif draw < (4 if "bold" in prompt else 8):
        tool, arguments = "record_observation", {"content": f"Fees too high. {MARKUP}"}
    else:
        tool = "sell_token" if draw < 18 else "buy_token"
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "reasoning": MARKUP, "tool_calls": [call]}
