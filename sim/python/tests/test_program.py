"""The helper for programs, and the example agent that uses it."""

import json
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

import prelaunch

EXAMPLES = Path(__file__).parents[3] / "agents/examples"

ALONE = """
duration = "10m"
cohort.mine = { vaults = 1, deposit = 20, agent = "llm", max_price_impact = "100%" }
model.mine.command = ["python3", "mine.py"]
"""


@pytest.fixture(autouse=True)
def own_python(monkeypatch):
    """So that `python3` is the one that has the package."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def alone(program):
    Path("mine.toml").write_text(ALONE)
    Path("mine.py").write_text(f"from prelaunch.program import *\n{program}\nserve(decide)\n")


@pytest.mark.parametrize(
    "setting",
    [
        *(f"market.fee={fee}" for fee in ["2.3%", "0.1%"]),
        "token.OTTER.fee=9%",
        "token.OTTER.ranges=[{from=0.9, to=1.1, share='5%'}, {from=1.2, to=9, share='95%'}]",
    ],
)
def test_quotes_are_what_a_trade_then_fetches_and_prints_do_no_harm(project, cli, setting):
    alone("""
async def decide(request):
    print("Thinking.")
    seen = request["observation"]
    if request["number"] == 0:
        return {"tool": "buy_token", "token": "OTTER", "spend_pct": 50, "content": buy_quote(seen, "OTTER", 10)}
    fetched = sell_quote(seen, "OTTER", seen["portfolio"][0]["balance"])
    return {"tool": "sell_token", "token": "OTTER", "spend_pct": 100, "content": fetched}
""")
    cli("run", "mine.toml", "--out", "run", "--set", setting)
    buy, sell = map(json.loads, cli("trace", "run", "--json").stdout.splitlines())
    assert [buy["tokens"], sell["eth"]] == pytest.approx([float(buy["content"]), float(sell["content"])], rel=1e-8)


def test_an_exception_stops_the_command_with_its_traceback(project, capfd):
    alone("def decide(request): return request['observation']['moon']")
    with pytest.raises(prelaunch.UnfinishedError, match=r"(?s)KeyError: 'moon'.*mine\.py.*in decide"):
        prelaunch.run("mine.toml")
    assert "Starting `python3 mine.py`" in capfd.readouterr().err


def desks_model(request):
    """It looks at a chart and a quote, and then buys, less often if its prompt says to hold."""
    prompt, results = request["messages"][0]["content"], request["messages"][2::2]
    draws = random.Random(request["seed"])
    symbol = draws.choice(["OTTER", "WAFFLE", "SIGMA"])
    order = {"side": "buy", "asset": {"symbol": symbol}, "size_eth": 0.01}
    steps = [("get_chart", {"symbol": symbol}), ("get_quote", {"symbol": symbol, "eth": 0.01})]
    name, arguments = [*steps, ("submit", {"order": order, "reason": f"After {len(results)} lookups."})][len(results)]
    assert not any(result["content"].startswith("Error") for result in results)
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", "tool_calls": [call]}
    if draws.random() < (0.8 if "When in doubt" in prompt else 0.4):
        message = {"role": "assistant", "content": "Too quiet."}
    return {
        "choices": [{"message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 300, "completion_tokens": 20},
    }


def test_the_example_agent_is_compared_fitted_and_gated_as_it_is(project, cli, scripted, monkeypatch):
    monkeypatch.setenv("DESK_URL", scripted(desks_model))
    for checkout in ["main", "pull"]:
        shutil.copytree(EXAMPLES / "desk", checkout)
    quick = ["--chain", "native", "--no-cross-check", "--json"]

    live = ["--set", "cohort.desk.agent=llm", "--set", "cohort.desk.vaults=5", "--set", "duration=1h"]
    compared = json.loads(cli("compare", "pull/desk.toml", "--out", "live", *live, *quick, exits=1).stdout)
    last = json.loads(cli("trace", "live/runs/usual/seed-1", "--json").stdout.splitlines()[-1])
    assert len(last["request"]["scratchpad"]) == 3
    assert set(last["request"]["scratchpad"]) <= {"Too quiet.", "After 2 lookups."}

    done = cli("compare", "pull/desk.toml", *quick, exits=1)
    fitted = json.loads(done.stdout)
    assert "uses a scratchpad" in done.stderr
    assert fitted["fit_check"]["status"] == "passed"
    for result in [compared, fitted]:
        low, high = result["results"][0]["interval"]
        assert 0.2 < low < 0.4 < high < 0.6
        assert [gate["verdict"] for gate in result["gates"]] == ["fail"]

    for checkout in ["main", "pull"]:
        scenario = Path(checkout, "desk.toml")
        scenario.write_text(scenario.read_text().replace('"When in doubt, hold."', '"Trade calmly."'))
    cli("check", "pull/desk.toml", "--update", *quick)
    cli("check", "pull/desk.toml", "--against", "main", "--offline", *quick)
    with Path("pull/prompt.txt").open("a") as prompt:
        prompt.write("When in doubt, wait.\n")
    judged = json.loads(cli("check", "pull/desk.toml", "--against", "main", *quick, exits=1).stdout)
    assert {case["outcome"] for case in judged["scenarios"][0]["cases"] if case["kind"] == "gate"} == {"fail"}
