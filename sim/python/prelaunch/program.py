"""Puts an agent that is written in Python under test, as a model with a `command`.

from prelaunch.program import serve

serve(lambda request: {"tool": "record_observation", "content": "Waiting."})
"""

import asyncio
import inspect
import json
import math
import os
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

__all__ = ["buy_quote", "sell_quote", "serve"]

_Decide = Callable[[dict[str, Any]], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]

# The pool takes up to this much of the fee from what goes in, and the hook takes the rest from the ETH.
_POOL_FEE = 0.003


def serve(decide: _Decide, *, threads: int = 64) -> None:
    """Answers each request on stdin with `decide(request)`, until stdin is closed.

    `decide` returns a reply without its `id`, and may be `async`. It is called for several vaults at once, on up to
    `threads` threads. From now on, whatever the program prints goes to stderr. An exception stops the command.
    """
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as stdout, ThreadPoolExecutor(threads) as pool:
        os.dup2(2, 1)
        answer = _Answerer(decide, stdout)
        for line in sys.stdin.buffer:
            pool.submit(answer, json.loads(line))


def buy_quote(observation: Mapping[str, Any], symbol: str, eth: float) -> float:
    """The tokens that spending `eth` would fetch at the poll, after the fee and the price impact."""
    return _exchange(observation, symbol, eth * _kept(observation, symbol, "buy"), 1)


def sell_quote(observation: Mapping[str, Any], symbol: str, tokens: float) -> float:
    """The ETH that selling `tokens` would fetch at the poll, after the fee and the price impact."""
    kept = _kept(observation, symbol, "sell")
    kept_by_pool = max(kept, 1 - _POOL_FEE)
    return _exchange(observation, symbol, tokens * kept_by_pool, -1) * kept / kept_by_pool


def _pool(observation: Mapping[str, Any], symbol: str) -> Mapping[str, Any]:
    pools: Mapping[str, Mapping[str, Any]] = observation.get("pools", {})
    return pools.get(symbol, {})


def _kept(observation: Mapping[str, Any], symbol: str, side: str) -> float:
    return 1 - float(_pool(observation, symbol).get(f"{side}_fee_pct", observation["market"]["fee_pct"])) / 100


def _exchange(observation: Mapping[str, Any], symbol: str, amount: float, direction: int) -> float:
    """What the pool gives before fees. `direction` is 1 for a buy, and -1 for a sale."""
    token = next((token for token in observation["market"]["tokens"] if token["symbol"] == symbol), None)
    if token is None:
        raise KeyError(f"no token {symbol!r} trades now")

    def root(price_eth: float) -> float:
        """Of the output's price in the input, which the swap raises."""
        return math.pow(price_eth, direction / 2)

    ranges = [
        (*sorted([root(each["from_price_eth"]), root(each["to_price_eth"])]), each["liquidity"])
        for each in _pool(observation, symbol).get("ranges", [])
    ] or [(0.0, math.inf, token["pool_eth"] / math.sqrt(token["price_eth"]))]
    here, fetched = root(token["price_eth"]), 0.0
    for edge in sorted({end for *ends, _ in ranges for end in ends if end > here}):
        liquidity = sum(liquidity for low, high, liquidity in ranges if low <= here < high)
        if spent := min(amount, liquidity * (edge - here) if liquidity else 0):
            fetched += spent / here / (here + spent / liquidity)
        amount, here = amount - spent, edge
    return fetched


class _Answerer:
    def __init__(self, decide: _Decide, stdout: BinaryIO) -> None:
        self._decide, self._stdout, self._writing = decide, stdout, threading.Lock()
        # One loop for all, since an async client belongs to the loop that first used it.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def __call__(self, request: dict[str, Any]) -> None:
        request_id = request["id"]
        try:
            reply = self._decide(request)
            if inspect.isawaitable(reply):
                reply = asyncio.run_coroutine_threadsafe(_awaited(reply), self._loop).result()
            line = json.dumps({**reply, "id": request_id}, allow_nan=False)
        except BaseException as error:  # noqa: BLE001 - the pool would swallow it, and the request would hang
            traceback.print_exc()
            line = json.dumps({"id": request_id, "error": f"{type(error).__name__}: {error}"})
        with self._writing:
            self._stdout.write(line.encode() + b"\n")
            self._stdout.flush()


async def _awaited(reply: Awaitable[Mapping[str, Any]]) -> Mapping[str, Any]:
    return await reply
