"""Minari data sets, from an export of transitions.

Transitions come in the order in which steps end, and Minari wants an episode at a time. They are put in that order in
a file on disk, so that memory holds only one batch or one episode.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py  # noqa: F401 (Minari would miss these two only after the transitions were written.)
import minari
import numpy as np
import PIL  # noqa: F401
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from numpy.typing import NDArray
from pyarrow import parquet

from prelaunch._errors import InputError, UnfinishedError

FORMAT = 1
BATCH_ROWS = 4096
TOOLS = {"buy_token": 1, "sell_token": 2}

PARTS = [f"reward_{part}" for part in ("fees", "price_impact", "harvest", "spot", "exit_cost")]
NUMBERS = ["elapsed", "weight", "penalty", "horizon_return", "executed_pct", "action_probability", *PARTS]
AMOUNTS = ["reward_wei", "eth_wei", "token_wei", "horizon_return_wei"]
# Each info's type, and its value before the first step. 80 bytes hold any 256-bit number, with its sign.
INFOS: dict[str, tuple[str, object]] = {
    **dict.fromkeys(NUMBERS, ("f8", 0.0)),
    **dict.fromkeys(AMOUNTS, ("S80", "0")),
    "outcome": ("S16", ""),
    "broke_rule": ("?", False),
    "broke_hold": ("?", False),
}
CHANCES = "action_probabilities"
OF_EPISODE = ["run", "digest", "variant", "seed", "vault", "cohort", "agent"]


def write_minari(transitions: Callable[[Path], dict[str, Any]], out: Path) -> dict[str, Any]:
    """`transitions` exports them to a folder, and gives their manifest. `out` appears only when it is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Give a folder that is new or empty")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".prelaunch-", suffix=".tmp", dir=out.parent)
    except OSError as error:
        raise InputError(f"cannot create {out}: {error}") from error
    try:
        with scratch as work:
            manifest = _convert(transitions(Path(work, "transitions")), Path(work))
            if out.exists():
                out.rmdir()
            Path(work, "minari").rename(out)
    except OSError as error:
        raise UnfinishedError(f"cannot write {out}: {error}") from error
    return manifest


def _convert(source: dict[str, Any], work: Path) -> dict[str, Any]:
    assert source["whole_episodes"], "the options that leave gaps were refused"
    root, datasets = work / "minari", []
    root.mkdir()
    for split in ("train", "test"):
        shards = [work / "transitions" / shard["path"] for shard in source["shards"] if shard["split"] == split]
        if shards:
            storage = _create(root, f"{split}-v0", source)
            _fill(storage, shards, source, work / f"{split}.steps")
            counts = {"episodes": storage.total_episodes, "steps": storage.total_steps}
            datasets.append({"id": f"{split}-v0", "split": split, **counts})
    kept = {name: value for name, value in source.items() if name not in ("shards", "bytes")}
    manifest = kept | {"format": FORMAT, "options": source["options"] | {"format": "minari"}, "datasets": datasets}
    (root / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return manifest


def _create(root: Path, name: str, source: dict[str, Any]) -> MinariStorage:
    observations = spaces.Box(-1, 1, (len(source["observation_columns"]),), np.float32)
    actions = spaces.Dict(
        tool=spaces.Discrete(1 + len(TOOLS)),
        token=spaces.Discrete(len(source["tokens"])),
        spend_pct=spaces.Box(0, 100, (), np.float64),
    )
    (root / name).mkdir()
    storage = MinariStorage.new(root / name / "data", observations, actions)
    storage.update_metadata(
        {
            "dataset_id": name,
            "minari_version": minari.__version__,
            "algorithm_name": ", ".join(source["agents"]),
            "description": "Simulated trading vaults. An episode is one vault in one run, and rewards are in ETH.",
            "prelaunch": {
                "format": FORMAT,
                **{key: source[key] for key in ("version", "tokens", "observation_columns")},
            },
        }
    )
    return storage


def _batches(shards: list[Path], columns: list[str]) -> Iterator[Any]:
    for shard in shards:
        with parquet.ParquetFile(shard) as file:
            yield from file.iter_batches(BATCH_ROWS, columns=columns)


def _fill(storage: MinariStorage, shards: list[Path], source: dict[str, Any], spill: Path) -> None:
    episodes: dict[int, dict[str, Any]] = {}
    lengths: dict[int, int] = {}
    for batch in _batches(shards, ["episode", "step", *OF_EPISODE]):
        numbers, steps = batch["episode"].to_numpy(), batch["step"].to_numpy()
        for number, count in zip(*np.unique(numbers, return_counts=True), strict=True):
            lengths[int(number)] = lengths.get(int(number), 0) + int(count)
        episodes |= {
            row["episode"]: {key: row[key] for key in OF_EPISODE} for row in batch.filter(steps == 0).to_pylist()
        }
    order = sorted(episodes)
    # An episode has T + 1 records. Record t + 1 has step t's action and outcome, and the observation after it.
    starts = np.cumsum([0, *(lengths[number] + 1 for number in order)])
    records = _sorted_records(shards, source, np.array(order), starts, spill)
    storage.update_episodes(
        _episode(records[start:end], episodes[number]["seed"])
        for number, start, end in zip(order, starts[:-1], starts[1:], strict=True)
    )
    storage.update_episode_metadata([episodes[number] for number in order])


def _sorted_records(
    shards: list[Path], source: dict[str, Any], order: NDArray[Any], starts: NDArray[Any], spill: Path
) -> NDArray[Any]:
    width, tokens = len(source["observation_columns"]), {symbol: at for at, symbol in enumerate(source["tokens"])}
    copied = {"reward": "f8", "terminated": "?", "truncated": "?"} | {name: kind for name, (kind, _) in INFOS.items()}
    chances = (CHANCES, "f4", 1 + 2 * len(tokens))
    record = np.dtype([("observation", "f4", width), ("action", "f8", 3), chances, *copied.items()])
    # Written out first, since a full disk under a mapped file would kill the process.
    with spill.open("wb") as file:
        for done in range(0, starts[-1], BATCH_ROWS):
            file.write(bytes(min(BATCH_ROWS, starts[-1] - done) * record.itemsize))
    records = np.memmap(spill, record, "r+")

    columns = ["episode", "step", "observation", "next_observation", "tool", "token", "spend_pct", CHANCES, *copied]
    for batch in _batches(shards, columns):
        steps = batch["step"].to_numpy()
        at = starts[np.searchsorted(order, batch["episode"].to_numpy())] + steps + 1
        before, after = (batch[name].flatten().to_numpy().reshape(-1, width) for name in columns[2:4])
        records["observation"][at[steps == 0] - 1] = before[steps == 0]
        records["observation"][at] = after
        proposals = zip(*(batch[name].to_pylist() for name in ("tool", "token", "spend_pct")), strict=True)
        # An invalid reply or an unlisted token has no place in the space, and did what observing does.
        records["action"][at] = [
            (TOOLS[tool], tokens[token], spend_pct) if tool in TOOLS and token in tokens else (0, 0, 0)
            for tool, token, spend_pct in proposals
        ]
        is_known = batch[CHANCES].is_valid().to_numpy(zero_copy_only=False)
        records[CHANCES][at] = np.nan
        records[CHANCES][at[is_known]] = batch[CHANCES].flatten().to_numpy().reshape(-1, chances[2])
        for name in copied:
            records[name][at] = batch[name].to_numpy(zero_copy_only=False)
    for name, (_, blank) in INFOS.items():
        records[name][starts[:-1]] = blank
    return records


def _episode(mapped: NDArray[Any], seed: int) -> EpisodeBuffer:
    records = np.array(mapped)
    steps = records[1:]
    tool, token, spend_pct = steps["action"].T
    arrays: dict[str, Any] = {
        "observations": records["observation"],
        "actions": {"tool": tool.astype(np.int64), "token": token.astype(np.int64), "spend_pct": spend_pct},
        "rewards": steps["reward"],
        "terminations": steps["terminated"],
        "truncations": steps["truncated"],
        "infos": {
            name: [text.decode() for text in records[name]] if records[name].dtype.kind == "S" else records[name]
            for name in [*INFOS, CHANCES]
        },
    }
    return EpisodeBuffer(seed=seed, **arrays)
