"""Buys the hour's best token if it has risen enough, and sells it six polls later."""

import json
import sys
from typing import Any


def decide(request: dict[str, Any]) -> dict[str, Any]:
    seen, bought = request["observation"], request["scratchpad"]
    if bought and request["number"] >= bought["poll"] + 6:
        return {"tool": "sell_token", "token": bought["token"], "spend_pct": 100, "scratchpad": None}
    best = max(seen["market"]["tokens"], key=lambda token: token["change_1h"])
    if bought or best["change_1h"] < request["vars"]["rise_pct"]:
        return {"tool": "record_observation", "content": "Waiting."}
    bought = {"token": best["symbol"], "poll": request["number"]}
    return {"tool": "buy_token", "token": best["symbol"], "spend_pct": 20, "scratchpad": bought}


for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], **decide(request)}), flush=True)
