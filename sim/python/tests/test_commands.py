import json
import pickle
import subprocess
import sys
import threading
import time
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import prelaunch

pytestmark = pytest.mark.usefixtures("project")

GRID = {"sweep.market.pool_eth": [20, 50]}


@pytest.mark.parametrize(
    ("command", "keywords", "flags"),
    [
        ("run", {"seed": 3, "variant": "dear"}, "--seed 3 --variant dear"),
        ("compare", {"seeds": 2, "chain": "native", "cross_check": False}, "--seeds 2 --chain native --no-cross-check"),
        ("sweep", {"seeds": 2, "only": [2], "shard": "1/2", "jobs": 1}, "--seeds 2 --only 2 --shard 1/2 --jobs 1"),
    ],
)
def test_a_function_stores_what_its_command_does(cli, files, command, keywords, flags):
    result = getattr(prelaunch, command)("market.toml", set={"trace": "trades"}, out="python", **keywords)
    printed = cli(command, "market.toml", "--set", 'trace="trades"', "--out", "shell", "--json", *flags.split())
    assert result.data == json.loads(printed.stdout)
    assert files("python") == files("shell")
    assert result.report == Path("python/report.html").absolute()
    assert not result.reused
    assert getattr(prelaunch, command)("market.toml", set={"trace": "trades"}, out="shell", **keywords).reused
    assert pickle.loads(pickle.dumps(result)).to_dicts() == result.to_dicts()


@pytest.mark.filterwarnings("ignore:`--set` adds a cohort")
def test_a_run_has_a_row_for_each_scope():
    run = prelaunch.run("market.toml", set={"cohort.idle": {"vaults": 1, "agent": "script", "script": []}})
    rows = {(row["cohort"], row["window"]): row for row in run.to_dicts()}
    assert set(rows) == {(cohort, window) for cohort in (None, "crowd", "idle") for window in (None, "late")}
    assert rows[None, None].items() >= run.metrics.items()
    assert rows["crowd", "late"].items() >= run.data["windows"]["late"]["cohorts"]["crowd"]["metrics"].items()
    assert rows["idle", None]["trade_rate"] == 0 < rows["crowd", None]["trade_rate"]
    assert None in run.metrics.values()
    assert set(run.to_pandas()[list(run.metrics)].dtypes) == {np.dtype("float64")}
    assert run.to_polars().to_dicts() == run.to_dicts()


@pytest.mark.filterwarnings("ignore:`--set` adds a cohort")
def test_the_rows_of_a_comparison_name_their_cohort():
    whale = {
        "vaults": 1,
        "agent": "script",
        "script": [{"at": "5m", "tool": "buy_token", "token": "OTTER", "spend_pct": 50}],
    }
    comparison = prelaunch.compare("market.toml", seeds=3, set={"cohort.whale": whale, "experiment.cohort": "crowd"})
    rows = comparison.to_pandas().query("metric == 'volume_eth' and window.isna()")
    own = next(effect for effect in comparison.data["results"] if effect["metric"] == "volume_eth")
    crowd, whale, market = (
        rows[at].iloc[0] for at in (rows.cohort == "crowd", rows.cohort == "whale", rows.cohort.isna())
    )
    assert [crowd.low, crowd.high] == own["interval"]
    assert whale.baseline_mean > 0
    assert market.baseline_mean == pytest.approx(crowd.baseline_mean + whale.baseline_mean)
    assert comparison.to_polars().to_dicts() == comparison.to_dicts()


@pytest.mark.parametrize(("most", "failed"), [(0.0001, True), (0.9999, False)])
def test_a_failed_gate_is_a_result(most, failed):
    gate = {"metric": "trade_rate", "max": most}
    assert prelaunch.compare("market.toml", seeds=4, set={"gate": [gate]}).gate_failed == failed


def test_the_table_of_a_sweep_is_its_stored_one():
    sweep = prelaunch.sweep("market.toml", seeds=2, set=GRID, chain="native")
    assert len(sweep.to_dicts()) == 8
    assert_frame_equal(sweep.to_polars(), pl.read_parquet(sweep.folder / "results.parquet"), check_exact=True)
    pd.testing.assert_frame_equal(sweep.to_pandas(), pd.read_parquet(sweep.folder / "results.parquet"))


def test_a_sweep_needs_an_axis_or_seeds():
    with pytest.raises(prelaunch.InputError, match="nothing to sweep"):
        prelaunch.sweep("market.toml")
    sweep = prelaunch.sweep("market.toml", seeds=2)
    assert sweep.report.exists()
    for row in sweep.to_dicts():
        assert row["digest"] == prelaunch.run("market.toml", seed=row["seed"], variant=row["variant"]).digest


def test_a_trace_is_the_commands_and_keeps_amounts_exact(cli, model):
    run = prelaunch.run("pilot.toml")
    printed = [json.loads(line) for line in cli("trace", str(run.folder), "--json").stdout.splitlines()]
    trace = prelaunch.trace(run)
    assert list(trace) == list(trace) == printed
    asked = next(row for row in printed if row["agent"] == "llm")
    columns = {*asked, *asked["sliders"], "hook_error"} - {"sliders", "request", "response"}
    assert set(trace.to_dicts()[0]) == columns
    amounts = [row["token_wei"] for row in printed]
    assert max(map(int, amounts)) > 2**64
    assert list(trace.to_pandas().token_wei) == list(trace.to_polars()["token_wei"]) == amounts
    assert set(prelaunch.trace(run.folder, vault="pilot").to_pandas().vault) == {"pilot/0", "pilot/1"}
    with pytest.raises(prelaunch.InputError, match="no vault"):
        prelaunch.trace(run, vault="pilot/2")


def test_a_traces_table_marks_the_calls_that_were_recovered(model):
    model.buys_in_text = True
    trace = prelaunch.trace(prelaunch.run("pilot.toml"), vault="pilot")
    buys = [row["number"] for row in trace if row["tool"] == "buy_token"]
    assert 0 < len(buys) < len(list(trace))
    table = trace.to_pandas()
    assert list(table[table.recovered].number) == list(trace.to_polars().filter("recovered")["number"]) == buys
    assert all('"spend_pct": 7' in text for text in table[table.recovered].raw_text)


def test_python_values_become_settings(cli):
    description = 'a "b" = \\ é 🦦'
    settings = {
        "description": description,
        "duration": timedelta(minutes=100),
        "window.late.to": "100m",
        "market.tokens": ("1", "true"),
        "market.pool_eth": np.float32(12.5),
        "cohort.crowd.vaults": np.int64(9),
        "cohort.crowd.sliders": {"trade_size": np.arange(5)},
    }
    flags = ["duration=100m", "window.late.to=100m", "market.tokens=['1', 'true']", "market.pool_eth=12.5"]
    flags += ["cohort.crowd.vaults=9", "cohort.crowd.sliders.trade_size=[0, 1, 2, 3, 4]"]
    run = prelaunch.run(Path("market.toml"), set=settings)
    assert run.data["description"] == description
    assert (
        run.digest == json.loads(cli("run", "market.toml", "--json", *(f"--set={f}" for f in flags)).stdout)["digest"]
    )


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"set": {"market.fee": None}}, "`market.fee` cannot be set to None"),
        ({"set": ["market.fee=1%"]}, "takes a dict"),
        ({"seeds": 0}, "`seeds` takes a whole number"),
        ({"seeds": [1, 2]}, "`seeds` takes a whole number"),
        ({"jobs": -1}, "`jobs` takes a whole number"),
        ({"chain": "base"}, '"evm" or "native"'),
        ({"shard": "0/2"}, "I counts from 1"),
    ],
)
def test_bad_arguments_are_refused(keywords, words):
    with pytest.raises(prelaunch.InputError, match=words):
        prelaunch.sweep("market.toml", **keywords)
    assert not Path("output").exists()


def test_errors_have_the_commands_messages(cli, model):
    Path("bad.toml").write_text("duration = '1h'\n[cohort.crowd]\nvalts = 3\n")
    for scenario, kind, code in [("bad.toml", prelaunch.InputError, 2), ("pilot.toml", prelaunch.UnfinishedError, 3)]:
        with pytest.raises(kind) as raised:
            prelaunch.run(scenario, offline=True)
        assert f"error: {raised.value}\n" == cli("run", scenario, "--offline", exits=code).stderr


def test_an_invalid_result_is_raised_and_kept(model):
    model.babbles = True
    with pytest.raises(prelaunch.InvalidResultError, match="invalid") as raised, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        prelaunch.compare("pilot.toml", seeds=2)
    assert "invalid" in set(raised.value.result.to_pandas().verdict)
    assert pickle.loads(pickle.dumps(raised.value)).result.report.exists()


def test_warnings_point_at_the_caller_and_can_be_errors():
    with pytest.warns(prelaunch.PrelaunchWarning, match="is replaced by") as caught:
        prelaunch.run("market.toml", set={"market.fee": "1%"})
    assert caught[0].filename == __file__
    with warnings.catch_warnings(), pytest.raises(prelaunch.PrelaunchWarning):
        warnings.simplefilter("error")
        prelaunch.run("market.toml", set={"market.fee": "1%", "duration": "1000d", "trace": "none"}, out="stopped")
    assert not Path("stopped/summary.json").exists()


def test_other_threads_run_meanwhile(model):
    """The server is a thread of this process, so with the GIL held the run would get no reply."""
    runs = []
    threads = [
        threading.Thread(target=lambda seed=seed: runs.append(prelaunch.run("pilot.toml", seed=seed)))
        for seed in (1, 2)
    ]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + 120
    for thread in threads:
        thread.join(deadline - time.monotonic())
    assert sum(run.data["model_calls"] for run in runs) == model.calls == 96


def test_the_commands_need_no_other_package():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "polars", "pyarrow", "gymnasium", "pettingzoo", "minari", "ray"]))
import prelaunch
run = prelaunch.run("market.toml")
print(len(run.to_dicts()))
for call in lambda: prelaunch.sweep("market.toml", ray="auto"), lambda: prelaunch.export(run, "minari", out="o"):
    try:
        call()
    except ImportError as error:
        print(str(error).split()[-1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["4", "`[ray]`", "`[minari]`"], done.stderr


def test_stress_and_measure_store_what_their_commands_do(cli):
    stress = prelaunch.stress("market.toml", "volume_eth", lowest=True, runs=4, seeds=2, chain="native", out="python")
    flags = "--metric volume_eth --lowest --runs 4 --seeds 2 --chain native --out shell --json"
    assert stress.data == json.loads(cli("stress", "market.toml", *flags.split()).stdout)
    assert [row["value"] for row in stress.to_dicts()] == [stress.data[name]["value"] for name in ("usual", "worst")]

    run = prelaunch.run(stress.scenario, chain="native")
    cash = [row["state"]["vault"]["eth"] for row in prelaunch.trace(run, state=True)]
    measured = prelaunch.measure(run, set={"metric.cash.mean": "vault.eth"}).to_dicts()
    assert (measured[0]["cohort"], measured[0]["value"]) == (None, pytest.approx(np.mean(cash)))


def test_why_refuses_variants_whose_prompts_are_the_same():
    with pytest.raises(prelaunch.InputError, match="no sentence to undo"):
        prelaunch.why("market.toml", "paralysis", variant="dear", budget=100)
