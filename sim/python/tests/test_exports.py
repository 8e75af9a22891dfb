"""Exports, as other tools read them. The exact amounts come from `trace`, which shares no writer with them."""

import json
from collections import Counter
from datetime import timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import prelaunch

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning")]

PROMPTS = ["sft", "verl", "preference"]
PARTS = ["fees", "price_impact", "harvest", "spot", "exit_cost"]


@pytest.fixture
def runs(model):
    """Seed 4 is for training, and seed 5 for testing."""
    return prelaunch.sweep("pilot.toml", set={"seed": 4}, seeds=2, only=[1], chain="native", out="runs")


@pytest.fixture
def traded(runs):
    """By seed, vault and decision number: the ETH and the tokens that changed hands."""
    amounts = {
        (run["seed"], row["vault"], row["number"]): (row["eth_wei"], row["token_wei"])
        for run in runs.data["runs"]
        for row in prelaunch.trace(runs.folder / run["folder"])
    }
    assert any(int(tokens) > 2**64 and int(float(tokens)) != int(tokens) for _, tokens in amounts.values())
    return amounts


def amounts(rows):
    return {(row["seed"], row["vault"], row["number"]): (row["eth_wei"], row["token_wei"]) for row in rows}


def stored_lines(export):
    shards = (export.path / shard["path"] for shard in export.data["shards"])
    return [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]


def load_dataset(export):
    import datasets

    return datasets.load_dataset(str(export.path), cache_dir="cache")


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def test_transitions_load_with_exact_amounts(runs, traded):
    export = prelaunch.export(runs, "transitions", out="steps", shard_rows=500)
    assert len(export.data["shards"]) > 2
    query = duckdb.sql("SELECT * FROM 'steps/*/*.parquet'")
    assert amounts(dict(zip(query.columns, row, strict=True)) for row in query.fetchall()) == traded
    assert amounts(export.to_pandas().to_dict("records")) == traded
    assert amounts(export.to_polars().to_dicts()) == traded
    assert set(export.to_pandas("test").seed) == set(export.to_polars("test")["seed"]) == {5}
    assert len(pd.read_parquet("steps/train")) + len(pl.read_parquet("steps/test")) == len(traded)

    parts = " + ".join(f"reward_{part}_wei::HUGEINT" for part in PARTS)
    sums = f"SELECT sum(token_wei::HUGEINT), bool_and(reward_wei::HUGEINT = {parts}) FROM 'steps/*/*.parquet'"
    assert duckdb.sql(sums).fetchall() == [(sum(int(tokens) for _, tokens in traded.values()), True)]


def test_events_load_with_exact_amounts(runs, traded):
    events = runs.folder / runs.data["runs"][0]["folder"] / "events.parquet"
    total = sum(int(tokens) for (seed, *_), (_, tokens) in traded.items() if seed == 4)
    query = "SELECT sum(token_wei::HUGEINT) FROM read_parquet(?) WHERE outcome = 'settled'"
    assert duckdb.execute(query, [str(events)]).fetchall() == [(total,)]
    assert sum(map(int, pd.read_parquet(events).query("outcome == 'settled'").token_wei)) == total
    assert sum(map(int, pl.read_parquet(events).filter(outcome="settled")["token_wei"])) == total


@pytest.mark.parametrize(("format", "column"), [("sft", "horizon_return_wei"), ("preference", "chosen_return_wei")])
def test_json_lines_load_with_exact_amounts(runs, format, column):
    export = prelaunch.export(runs, format, out="rows")
    exact = Counter(row[column] for row in stored_lines(export))
    assert any(abs(int(amount)) > 2**53 for amount in exact)
    assert Counter(export.to_pandas()[column]) == Counter(export.to_polars()[column]) == exact
    assert Counter(amount for (amount,) in duckdb.sql(f"SELECT {column} FROM 'rows/*/*.jsonl'").fetchall()) == exact


def test_verl_loads(runs):
    export = prelaunch.export(runs, "verl", out="rows")
    for rows in export.to_pandas().to_dict("records"), export.to_polars().to_dicts():
        assert len(rows) == 96
        assert set(rows[0]) == {"data_source", "prompt", "ability", "reward_model", "extra_info"}
        assert rows[0]["prompt"][-1]["role"] == "user"
        assert json.loads(rows[0]["reward_model"]["ground_truth"])["vault"] == rows[0]["extra_info"]["vault"]


def test_the_keywords_are_the_commands_flags(cli, files, runs):
    keywords = {"cohorts": "crowd", "outcomes": ["settled", "observed"], "keep_observations": np.float64(0.5)}
    keywords |= {"sample": np.int64(99), "horizon": timedelta(minutes=30), "invalid_penalty": 1, "test_every": 2}
    flags = "--cohort crowd --outcome settled --outcome observed --keep-observations 0.5 --sample 99 --horizon 30m"
    command = f"export runs --format transitions --json --invalid-penalty 1 --test-every 2 {flags}".split()
    assert prelaunch.export("runs", "transitions", out="a", **keywords).data == json.loads(
        cli(*command, "--out", "b").stdout
    )
    assert files("a") == files("b")
    estimate = prelaunch.export([runs], "transitions", dry_run=True, out="c", **keywords)
    assert estimate.data == json.loads(cli(*command, "--dry-run").stdout)
    assert not Path("c").exists()


@pytest.mark.parametrize(
    ("format", "keywords", "words"),
    [
        ("csv", {}, "`format` is one of transitions, sft"),
        ("sft", {"horizon": "5"}, "is not a time"),
        ("sft", {"sample": -1}, "`sample`"),
        ("sft", {"outcomes": "won"}, "`outcomes`"),
        ("sft", {"out": None}, "give `out`"),
        ("replies", {"sample": 5}, "no other option"),
        ("minari", {"sample": 5}, "whole episodes"),
        ("minari", {"out": "market.toml"}, "exists already"),
        ("minari", {"cohorts": "nobody"}, "nobody"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(format, keywords, words):
    run = prelaunch.run("market.toml", set={"seed": 1})
    with pytest.raises(prelaunch.InputError, match=words):
        prelaunch.export(run, format, **{"out": "o"} | keywords)
    assert sorted(path.name for path in Path().iterdir()) == ["market.toml", "output"]


@pytest.mark.parametrize("share", [1, 0.2])
def test_minari_has_the_transitions_as_episodes(runs, monkeypatch, share):
    import minari

    monkeypatch.setattr("prelaunch._minari.BATCH_ROWS", 97)
    monkeypatch.setenv(
        "MINARI_DATASETS_PATH", str(prelaunch.export(runs, "minari", out="sets", keep_observations=share).path)
    )
    steps = prelaunch.export(runs, "transitions", out="steps", keep_observations=share)
    assert set(minari.list_local_datasets()) == {"train-v0", "test-v0"}
    for split in "train", "test":
        dataset, table = minari.load_dataset(f"{split}-v0"), steps.to_polars(split)
        assert (dataset.total_episodes, dataset.total_steps) == (32, len(table))
        for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(32)), strict=True):
            rows = table.filter(vault=about["vault"], seed=about["seed"], agent=about["agent"]).sort("step")
            assert episode.observations.tolist() == [
                *rows["observation"].to_list(),
                rows["next_observation"][-1].to_list(),
            ]
            assert all(seen in dataset.observation_space for seen in episode.observations)
            assert episode.rewards.tolist() == rows["reward"].to_list()
            assert episode.terminations.tolist() == rows["terminated"].to_list()
            assert episode.truncations.tolist() == [False] * (len(rows) - 1) + [True]
            for name in "reward_wei", "eth_wei", "token_wei":
                assert list(map(int, episode.infos[name])) == [0, *map(int, rows[name])]
            for at, row in enumerate(rows.iter_rows(named=True)):
                action = {name: np.asarray(values[at]) for name, values in episode.actions.items()}
                assert action in dataset.action_space
                assert ["record_observation", "buy_token", "sell_token"][action["tool"]] == row["tool"]
                assert action["spend_pct"] == (row["spend_pct"] or 0)
                assert steps.data["tokens"][action["token"]] == (row["token"] or "OTTER")


def test_the_command_line_writes_minari(cli, runs):
    import minari

    printed = cli("export", "runs", "--format", "minari", "--cohort", "pilot", "--out", "sets")
    assert "96 steps" in printed.stderr
    assert "test-v0: 2 episodes, 48 steps" in printed.stdout
    assert minari.MinariDataset("sets/train-v0/data").total_steps == 48
    assert "exists already" in cli("export", "--format=MINARI", "runs", "--out", "sets", exits=2).stderr


@pytest.mark.loaders
def test_datasets_loads_transitions_with_exact_amounts(runs, traded):
    loaded = load_dataset(prelaunch.export(runs, "transitions", out="steps", shard_rows=500))
    assert amounts([*loaded["train"], *loaded["test"]]) == traded
    assert set(loaded["test"]["seed"]) == {5}


@pytest.mark.loaders
@pytest.mark.parametrize("cohort", ["pilot", "crowd"])
@pytest.mark.parametrize("format", PROMPTS)
def test_datasets_loads_prompts_unchanged(runs, format, cohort):
    export = prelaunch.export(runs, format, out="rows", cohorts=cohort, sample=80)
    loaded = load_dataset(export)
    stored = export.to_polars().to_dicts() if format == "verl" else stored_lines(export)
    # From JSON Lines it keeps ten decimal places.
    assert [*loaded["train"], *loaded["test"]] == [
        {name: pytest.approx(of, abs=1e-10) if isinstance(of, float) else of for name, of in row.items()}
        for row in stored
    ]


@pytest.mark.loaders
@pytest.mark.parametrize("format", ["sft", "preference"])
def test_trl_renders_the_rows(runs, format):
    import trl
    from tokenizers import Tokenizer
    from tokenizers.models import BPE
    from transformers import PreTrainedTokenizerFast
    from trl.data_utils import apply_chat_template, is_conversational

    template = Path(trl.__file__).with_name("chat_templates") / "qwen2_5.jinja"
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(BPE()), chat_template=template.read_text())
    rows = list(load_dataset(prelaunch.export(runs, format, out="rows"))["train"])
    assert rows
    for row in rows:
        assert is_conversational(row)
        rendered = apply_chat_template(row, tokenizer, tools=row["tools"])
        for name, text in (
            [("messages", "text")] if format == "sft" else [("chosen", "chosen"), ("rejected", "rejected")]
        ):
            call = json.loads(rendered[text].rpartition("<tool_call>")[2].partition("</tool_call>")[0])
            assert call == row[name][-1]["tool_calls"][0]["function"]
            assert isinstance(call["arguments"], dict)


def test_trl_rows_are_those_of_sft_split_at_the_reply(runs):
    sft, native, text = (
        stored_lines(prelaunch.export(runs, format, out=f"{format}-{calls}", calls=calls))
        for format, calls in [("sft", None), ("trl", "native"), ("trl", None)]
    )
    assert len(sft) == 96 and "broke_rule" not in sft[0]
    for old, row, plain in zip(sft, native, text, strict=True):
        assert "labels" not in row and row["reply_labels"] == old["labels"]
        assert row["prompt"] + row["completion"] == old["messages"] and row["tools"] == old["tools"]
        call = json.dumps(row["completion"][0]["tool_calls"][0]["function"])
        assert plain["completion"] == [{"role": "assistant", "content": f"<tool_call>\n{call}\n</tool_call>"}]


@pytest.mark.parametrize(
    ("format", "advice"),
    [
        ("trl", "max_length=None"),
        ("sft", 'remove_columns("labels")'),
        ("preference", "DPOConfig"),
        ("verl", "--tools-in-prompt"),
    ],
)
def test_the_card_gives_the_lengths_and_what_its_trainer_needs(runs, format, advice):
    export = prelaunch.export(runs, format, out="rows")
    rows = export.to_polars().to_dicts() if format == "verl" else stored_lines(export)
    prompts = [row.get("prompt", row.get("messages", [])[:-1]) + row.get("tools", []) for row in rows]
    longest = max(sum(len(json.dumps(part, separators=(",", ":"))) for part in prompt) for prompt in prompts)
    lengths, card = export.data["longest"], Path("rows/README.md").read_text()
    assert lengths["prompt_bytes"] == longest and (lengths["reply_bytes"] > 0) == (format != "verl")
    assert advice in card and f" {sum(lengths.values())}" in card


def test_verl_can_have_the_tools_in_its_prompt_and_scores_raw_text(runs):
    row = prelaunch.export(runs, "verl", out="rows", tools_in_prompt=True).to_polars().to_dicts()[0]
    assert '{"name": "buy_token", ' in row["prompt"][0]["content"] and row["extra_info"]["tools"] == "[]"
    xml = "<function=buy_token>\n<parameter=token>\nOTTER\n</parameter>\n<parameter=spend_pct>\n20\n</parameter>\n</function>"
    hermes = '{"name": "buy_token", "arguments": {"token": "OTTER", "spend_pct": 20}}'
    replies = [f"Cheap.\n</think>\n\n<tool_call>\n{call}\n</tool_call>" for call in (xml, hermes)]
    first, second = prelaunch.score_group(row["reward_model"]["ground_truth"], replies)
    assert first == second and first["outcome"] == "settled"


@pytest.mark.parametrize("scenario", ["crowd.toml", "fee-note.toml"])
def test_the_whole_distribution_predicts_the_actions(scenario):
    settings = {"duration": "3h", "cohort.crowd.vaults": 200, "cohort.crowd.sliders.holding_style": 1}
    settings |= {"cohort.idle": {"vaults": 1, "agent": "script"}}
    run = prelaunch.run(Path(__file__).parents[3] / "scenarios" / scenario, set=settings, chain="native", offline=True)
    export = prelaunch.export(run, "transitions", out="steps")
    steps, tokens = export.to_pandas(), export.data["tokens"]
    assert steps.query("cohort == 'idle'").action_probabilities.isna().all()
    steps = steps.query("cohort == 'crowd'")
    chances = np.stack(steps.action_probabilities)
    names = ["", *(f"{tool}_token {token}" for tool in ("buy", "sell") for token in tokens)]
    taken = np.array([names.index(name) for name in (steps.tool + " " + steps.token).fillna("")])
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert chances[np.arange(len(taken)), taken] == pytest.approx(steps.action_probability.to_numpy(), rel=1e-5)
    expected = chances.sum(axis=0)
    assert (abs(np.bincount(taken, minlength=len(names)) - expected) <= 4 * np.sqrt(expected) + 1).all()


def test_a_sweep_says_how_many_draws_it_has_and_can_take_fresh_ones(cli):
    arguments = {"set": {"sweep.cohort.crowd.weights.act.bias": [-5, -1]}, "seeds": 3, "chain": "native"}
    shared = prelaunch.sweep("market.toml", **arguments)
    assert prelaunch.export(shared, "transitions", out="shared").data["independent_draws"] == 3
    assert "| Independent draws | 3, shared by the 12 runs" in Path("shared/README.md").read_text()
    rates = shared.to_pandas().groupby("cohort.crowd.weights.act.bias").trade_rate.mean()
    assert rates["-1"] > 5 * rates["-5"]

    fresh = prelaunch.sweep("market.toml", fresh_draws=True, **arguments)
    assert list(fresh.to_pandas().seed) == list(range(1, 13)) and fresh.data["fresh_sets"] == ["seed=13"]
    assert prelaunch.export(fresh, "transitions", out="fresh").data["independent_draws"] == 12
    assert fresh.data["cross_checked_runs"] == 2
    last = prelaunch.sweep("market.toml", fresh_draws=True, only=[4], **arguments)
    assert last.data["runs"] == fresh.data["runs"][9:]
    command = [
        "sweep",
        "market.toml",
        "--set=sweep.cohort.crowd.weights.act.bias=[-5, -1]",
        "--seeds=3",
        "--chain=native",
    ]
    for shard in "12":
        cli(*command, "--fresh-draws", f"--shard={shard}/2", f"--out={shard}")
    assert json.loads(cli("merge", "1", "2", "--out=merged", "--json").stdout)["runs"] == fresh.data["runs"]
    cli(*command, "--shard=2/2", "--out=other")
    assert "other seeds" in cli("merge", "1", "other", "--out=mixed", exits=2).stderr
