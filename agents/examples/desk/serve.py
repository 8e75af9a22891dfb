"""All that it takes to test agent.py: an exchange that reads the observation, and its order as a reply."""

from typing import Any

import agent

from prelaunch.program import buy_quote, serve


class SimulatedExchange:
    def __init__(self, observation: dict[str, Any]) -> None:
        self.seen = observation

    def cash(self) -> float:
        return float(self.seen["vault"]["eth"])

    def holdings(self) -> dict[str, float]:
        return {held["symbol"]: held["value_eth"] for held in self.seen["portfolio"]}

    def movers(self) -> dict[str, float]:
        return {token["symbol"]: token["change_1h"] for token in self.seen["market"]["tokens"]}

    def chart(self, symbol: str) -> list[float]:
        return [close for _start, _open, _high, _low, close, _volume in self.seen["candles"][symbol]]

    def quote(self, symbol: str, eth: float) -> float:
        return buy_quote(self.seen, symbol, eth)


def decide(request: dict[str, Any]) -> dict[str, Any]:
    exchange, journal, settings = (
        SimulatedExchange(request["observation"]),
        request["scratchpad"] or [],
        request["vars"],
    )
    decision = agent.decide(exchange, journal, settings["style"], settings["model"], request["seed"])
    reply = {"content": decision.reason, "scratchpad": journal, "usage": decision.usage}
    if decision.order is None:
        return {**reply, "tool": None if decision.failed else "record_observation"}
    side, symbol, size = decision.order["side"], decision.order["asset"]["symbol"], decision.order["size_eth"]
    balance = exchange.cash() if side == "buy" else exchange.holdings().get(symbol, 0)
    # An order for more than the vault has takes all of it.
    return {
        **reply,
        "tool": f"{side}_token",
        "token": symbol,
        "spend_pct": 100 * size / balance if size < balance else 100,
    }


serve(decide)
