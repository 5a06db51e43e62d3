"""The simulated rigs of tools/workloads, scored against their true times."""

import json
import os
import subprocess
import sys

import pytest
from support import PROGRAM, ROOT, needs_program, run, sweep, workload


def score(rig, *arguments):
    timeline = run("print", "--format=jsonl", *arguments).stdout
    return json.loads(workload("score", rig, "--json", "--by-name", input=timeline))


RIGS = ["pair", "chain", "wander", "pulse", "reboot", "harsh", "asymmetric"]
FIELD_RIGS = ["halt", "dvfs", "wraps", "late", "slew", "rc", "retry", "tick", "oneway", "glitch"]


@pytest.mark.release_only
@pytest.mark.parametrize("seed", sweep(range(1, 11), 1))
@pytest.mark.parametrize("scenario", RIGS + FIELD_RIGS)
def test_a_rig_meets_its_target(tmp_path, scenario, seed):
    command = [sys.executable, ROOT / "bench" / "accuracy.py", scenario, "--alone"]
    command += ["--program", PROGRAM, "--seeds", str(seed), str(seed)]
    environment = {**os.environ, "TRACEBRAID_BENCH_DATA": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("seed", sweep(range(1, 6), 1))
def test_snapshots_follow_wander_and_a_suspend(tmp_path, seed):
    workload("make-rig", "snapshots", tmp_path, "--seed", seed)
    rows = score(tmp_path, tmp_path / "host.pftrace")["rows"]
    assert len(rows) == 3
    for row in rows.values():
        assert row["p99"] <= 200 and row["bound_p50"] <= 1000 and row["covered"] == 1


@pytest.mark.release_only
@needs_program("qemu-arm")
@needs_program("arm-linux-gnueabihf-gcc")
@pytest.mark.parametrize("seed", sweep(range(1, 4), 1))
def test_three_formats_on_one_timeline(tmp_path, seed):
    workload("make-soc", tmp_path, "--seed", seed)
    inputs = [tmp_path / name for name in ("host.pftrace", "mcu", "soc")]
    images = [f"--image={elf}" for elf in tmp_path.glob("*.elf")]
    found = score(tmp_path, *inputs, *images, "--match", "msg_send(msg_id) -> msg_recv(msg_id)")
    assert found["reversed"] == 0 and {"soc/cpu_0", "mcu/work"} <= found["rows"].keys()
    for row in found["rows"].values():
        assert row["max"] <= 5000 and row["covered"] == 1 and row["bound_p50"] <= 30_000
