"""The least that a program can do. With `--parse` it reads each request whole, and otherwise only its id and seed."""

import json
import sys

for line in sys.stdin.buffer:
    request = json.loads(line if "--parse" in sys.argv else line[: line.index(b',"vars"')] + b"}")
    reply: dict[str, object] = {"tool": "record_observation", "content": "Nothing calls for a trade."}
    if request["seed"] % 25 == 0:
        reply = {"tool": "buy_token", "token": "OTTER", "spend_pct": 5}
    sys.stdout.write(json.dumps({"id": request["id"], **reply}) + "\n")
