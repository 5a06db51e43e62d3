"""The simulated product of make-soc, whose true times are known."""

import json

import pytest
from support import needs_program, run, workload

pytestmark = [needs_program("arm-linux-gnueabihf-gcc"), needs_program("qemu-arm")]
VARIANTS = ["", "--gray --return-stack", "--same-address"]


@pytest.mark.parametrize(
    ("variant", "seed", "seconds"),
    [(variant, 1, 3) for variant in VARIANTS]
    + [
        pytest.param(variant, seed, 10, marks=pytest.mark.exhaustive)
        for variant in VARIANTS
        for seed in (2, 3, 4)
    ],
)
@pytest.mark.slow
def test_calls_are_right_and_placed_within_their_bounds(tmp_path, variant, seed, seconds):
    rig = tmp_path / "rig"
    workload("make-soc", rig, "--seed", seed, "--seconds", seconds, *variant.split())
    images = ["camera.elf@vmid=1", "motor.elf@vmid=2", "hypervisor.elf"]
    timeline = run(
        *("print", "--format", "jsonl", "--strict", rig / "host.pftrace", rig / "soc", rig / "mcu"),
        *("--match", "msg_send(msg_id) -> msg_recv(msg_id)"),
        *(f"--image={rig / image}" for image in images),
    )
    score = json.loads(workload("score", rig, "--json", input=timeline.stdout))
    assert score["faults"] == []
    for core in ("soc/cpu_0", "soc/cpu_1"):
        row = score["rows"][core]
        assert row["p99"] <= 500
        assert row["bound_p50"] <= 2500
        assert row["covered"] == 1
