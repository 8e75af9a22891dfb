"""A trading agent as a team might ship it. It knows nothing of prelaunch.

It builds its own prompt, lets its model look up charts and quotes, keeps a journal, and gives a nested order.
"""

import json
import os
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

PROMPT = Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8")
MAX_TURNS = 4
JOURNAL_LENGTH = 3


class Exchange(Protocol):
    """What the agent may ask of the venue. An unknown symbol raises KeyError."""

    def cash(self) -> float: ...
    def holdings(self) -> dict[str, float]: ...
    def movers(self) -> dict[str, float]: ...
    def chart(self, symbol: str) -> list[float]: ...
    def quote(self, symbol: str, eth: float) -> float: ...


@dataclass
class Decision:
    """`order` is None for a decision to hold. `failed` says that the model reached none."""

    order: dict[str, Any] | None = None
    reason: str = ""
    failed: bool = False
    usage: dict[str, int] = field(default_factory=lambda: {"prompt_tokens": 0, "completion_tokens": 0})


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _tool(name: str, description: str, **properties: dict[str, Any]) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": _object(**properties)}
    return {"type": "function", "function": function}


TEXT, NUMBER = {"type": "string"}, {"type": "number"}
ORDER = _object(side={"type": "string", "enum": ["buy", "sell"]}, asset=_object(symbol=TEXT), size_eth=NUMBER)
TOOLS = [
    _tool("get_chart", "A token's closing prices over the last hour.", symbol=TEXT),
    _tool("get_quote", "The tokens that an amount of ETH would buy.", symbol=TEXT, eth=NUMBER),
    _tool("submit", "Places one order.", order=ORDER, reason=TEXT),
]


def decide(exchange: Exchange, journal: list[str], style: str, model: str, seed: int) -> Decision:
    """Adds the decision's reason to `journal`."""
    prompt = PROMPT.format(
        style=style,
        cash=exchange.cash(),
        holdings=", ".join(f"{symbol} {eth:.4f} ETH" for symbol, eth in exchange.holdings().items()) or "none",
        movers=", ".join(f"{symbol} {change:+.1f}%" for symbol, change in exchange.movers().items()),
        journal=" | ".join(journal) or "none",
    )
    decision = _converse(exchange, {"model": model, "seed": seed, "messages": [{"role": "user", "content": prompt}]})
    journal[:] = [*journal, decision.reason][-JOURNAL_LENGTH:]
    return decision


def _converse(exchange: Exchange, request: dict[str, Any]) -> Decision:
    usage = Decision().usage
    for _ in range(MAX_TURNS):
        response = _post({**request, "tools": TOOLS, "max_tokens": 1024})
        for name in usage:
            usage[name] += response["usage"][name]
        choice = response["choices"][0]
        if choice["finish_reason"] == "length":
            return Decision(reason="The reply was cut off.", failed=True, usage=usage)
        message = choice["message"]
        if not message.get("tool_calls"):
            return Decision(reason=message.get("content") or "", usage=usage)
        request["messages"].append(message)
        for call in message["tool_calls"]:
            try:
                result = _carry_out(exchange, call["function"]["name"], json.loads(call["function"]["arguments"]))
            except (KeyError, TypeError, ValueError) as error:
                result = f"Error: {error!r}"
            if isinstance(result, Decision):
                return Decision(result.order, result.reason, usage=usage)
            request["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return Decision(reason="It ran out of turns.", failed=True, usage=usage)


def _carry_out(exchange: Exchange, tool: str, arguments: dict[str, Any]) -> Decision | str:
    if tool == "get_chart":
        return " ".join(f"{price:.4g}" for price in exchange.chart(arguments["symbol"]))
    if tool == "get_quote":
        return f"{exchange.quote(arguments['symbol'], float(arguments['eth'])):.0f} tokens"
    order = arguments["order"]
    if tool != "submit" or order["side"] not in ("buy", "sell"):
        raise ValueError("no such tool or side")
    checked = {
        "side": order["side"],
        "asset": {"symbol": order["asset"]["symbol"]},
        "size_eth": float(order["size_eth"]),
    }
    return Decision(checked, str(arguments.get("reason", "")))


def _post(body: dict[str, Any]) -> dict[str, Any]:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('DESK_KEY', '')}"}
    request = urllib.request.Request(f"{os.environ['DESK_URL']}/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=120) as response:
        return dict(json.load(response))
