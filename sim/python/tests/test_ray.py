"""A real cluster of two nodes, neither of which can see the project's folder. `.ci/full ray` runs these."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from test_manual import follow

import prelaunch

pytestmark = [pytest.mark.ray, pytest.mark.usefixtures("project")]

ADDRESS = "127.0.0.1:6379"
GRID = {"sweep.market.pool_eth": [20, 50]}
SLOW = {"duration": "8h", "cohort.crowd.vaults": 300}


# Ray's own way to have several nodes on one machine. It ends them when its input does.
CLUSTER = """
import sys
from ray.cluster_utils import Cluster
cluster, node = Cluster(), {"num_cpus": 1, "include_dashboard": False, "node_ip_address": "127.0.0.1"}
nodes = cluster.add_node(gcs_server_port=6379, ray_client_server_port=10001, **node), cluster.add_node(**node)
print(*(node.all_processes["raylet"][0].process.pid for node in nodes), flush=True)
sys.stdin.read()
"""


def descendants(node):
    import psutil

    return psutil.Process(node).children(recursive=True)


def end(node):
    for pid in [node, *(process.pid for process in descendants(node))]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def busy_workers(node):
    import psutil

    for process in descendants(node):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::Worker.start"):
                yield process.pid


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def meanwhile(action):
    threading.Thread(target=action, daemon=True).start()


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """The process id of each."""
    # Ray looks up cloud metadata and a public address, whatever its settings.
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these with `.ci/full ray`"

    with ExitStack() as stack:
        home, patch = (
            stack.enter_context(tempfile.TemporaryDirectory()),
            stack.enter_context(pytest.MonkeyPatch.context()),
        )
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("TMPDIR", home)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        hidden = tmp_path_factory.getbasetemp()
        blind = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        cluster = stack.enter_context(subprocess.Popen([*blind, sys.executable, "-c", CLUSTER], cwd="/", **pipes))
        raylets = [int(pid) for pid in cluster.stdout.readline().split()]
        assert len(raylets) == 2, "the cluster did not start"
        # Only now, since it reads some of those variables on import.
        import ray

        (hidden / "seen").touch()
        with ray.init(ADDRESS):
            assert ray.cluster_resources()["CPU"] == 2
            assert ray.get(ray.remote(lambda: os.listdir(hidden)).remote()) == []
        yield raylets


@pytest.fixture(autouse=True)
def done_there(nodes, monkeypatch):
    """How many runs the cluster finished for each sweep. The sweep would do the others itself, and hide a fault."""
    from prelaunch._ray import Cluster

    counts, fulfil = [], Cluster.fulfil

    def counting(self, orders):
        fulfil(self, orders)
        counts.append(sum((order.folder / "summary.json").exists() for order in orders))

    monkeypatch.setattr(Cluster, "fulfil", counting)
    return counts


@pytest.mark.parametrize("address", [ADDRESS, "ray://127.0.0.1:10001"])
def test_every_file_is_that_of_a_local_sweep(files, done_there, monkeypatch, address):
    monkeypatch.setattr("prelaunch._ray.BATCH_BYTES", 10_000)
    remote = prelaunch.sweep("market.toml", set=GRID, seeds=2, ray=address, out="remote")
    prelaunch.sweep("market.toml", set=GRID, seeds=2, out="local")
    assert files("remote") == files("local")
    assert done_there == [8]
    assert (remote.folder / remote.data["runs"][0]["folder"] / "events.parquet").stat().st_size > 10_000


@pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning")
def test_prompts_samples_and_profiles_reach_the_workers(cli, files, done_there):
    cli("init", "starter")
    stored = prelaunch.run("market.toml").folder / "profiles/crowd.toml"
    Path("own.toml").write_text(stored.read_text().replace('description = "', 'description = "Edited. ', 1))
    Path("top.toml").write_text(
        'extends = "starter/scenario.toml"\ncohort.crowd.vaults = 30\ncohort.others = { vaults = 9, profile = "own.toml" }'
    )
    prelaunch.sweep("top.toml", seeds=8, chain="native", ray=ADDRESS, out="remote")
    prelaunch.sweep("top.toml", seeds=8, chain="native", out="local")
    assert files("remote") == files("local")
    assert done_there == [16]


def test_only_the_caller_asks_a_model(model, files, done_there, monkeypatch):
    monkeypatch.setenv("PILOT_KEY", "a-secret-of-the-caller")
    keyed = {"model.scripted.api_key_env": "PILOT_KEY"}
    live = prelaunch.sweep("pilot.toml", set=keyed, seeds=1, ray=ADDRESS)
    assert live.data["model_calls"] == model.calls > 0
    assert set(model.keys) == {"Bearer a-secret-of-the-caller"}

    prelaunch.export(live, "replies", out="replies.jsonl.zst")
    replayed = {"set": keyed | {"model.scripted.replies": "replies.jsonl.zst"}, "recording": "new.sqlite"}
    prelaunch.sweep("pilot.toml", seeds=1, ray=ADDRESS, out="remote", **replayed)
    prelaunch.sweep("pilot.toml", seeds=1, out="local", **replayed)
    assert files("remote") == files("local")
    assert model.calls == live.data["model_calls"]

    # The file has nothing for the second seed, which takes 48 calls or more.
    replayed["set"]["model.scripted.max_calls"] = 60
    with pytest.raises(prelaunch.InvalidResultError, match="budget"):
        prelaunch.sweep("pilot.toml", seeds=2, ray=ADDRESS, **replayed)
    assert model.calls == live.data["model_calls"] + 60
    assert done_there == [0, 2, 2]


def test_an_interrupted_sweep_goes_on(files, done_there):
    def finished():
        return len(list(Path("remote").glob("runs/*/*/summary.json")))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    meanwhile(lambda: until(finished) and os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        prelaunch.sweep("market.toml", set=SLOW, seeds=4, ray=ADDRESS, out="remote")
    signal.signal(signal.SIGINT, before)
    left = 8 - finished()
    assert 0 < left < 8
    prelaunch.sweep("market.toml", set=SLOW, seeds=4, ray=ADDRESS, out="remote")
    prelaunch.sweep("market.toml", set=SLOW, seeds=4, out="local")
    assert files("remote") == files("local")
    assert done_there == [left]


@pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning")
def test_the_manuals_example_works(done_there):
    follow("docs/reference/sweeps.md", {"ray://head:10001": ADDRESS})
    assert done_there == [120]
    assert Path("output/steps/manifest.json").exists()


def test_another_build_on_a_worker_is_refused(monkeypatch):
    monkeypatch.setattr("prelaunch._native.VERSION", "0.0.1+other")
    with pytest.raises(prelaunch.InputError, match="Install one wheel"):
        prelaunch.sweep("market.toml", seeds=1, ray=ADDRESS)


def test_a_run_that_ends_every_worker_is_given_up(nodes, monkeypatch):
    monkeypatch.setattr("prelaunch._ray.ATTEMPTS", 2)

    def kill_two():
        killed = set()
        for _ in range(2):
            worker = until(lambda: {pid for node in nodes for pid in busy_workers(node)} - killed).pop()
            os.kill(worker, signal.SIGKILL)
            killed.add(worker)

    meanwhile(kill_two)
    endless = {"duration": "1000d", "trace": "none", "cohort.crowd.vaults": 5000}
    with (
        pytest.warns(match="lost"),
        pytest.raises(prelaunch.UnfinishedError, match="1 of the runs failed on 2 workers"),
    ):
        prelaunch.sweep("market.toml", set=endless, seeds=1, only=[1], ray=ADDRESS)


# The second leaves one node, and so comes last.
@pytest.mark.parametrize("lost", ["worker", "node"])
def test_a_lost_run_is_done_again(nodes, files, done_there, lost):
    def lose():
        worker = until(lambda: next(busy_workers(nodes[1]), None))
        os.kill(worker, signal.SIGKILL) if lost == "worker" else end(nodes[1])

    meanwhile(lose)
    with pytest.warns(prelaunch.PrelaunchWarning, match="a worker was lost"):
        prelaunch.sweep("market.toml", set=SLOW, seeds=3, ray=ADDRESS, out="remote")
    prelaunch.sweep("market.toml", set=SLOW, seeds=3, out="local")
    assert files("remote") == files("local")
    assert done_there == [6]
