"""Random programs through our encoder and back, in every configuration of a PTM."""

import json
import random
import re
from dataclasses import replace

import pytest
from coresight.machine import BASE, Core, Program
from coresight.pft_encoder import FRAME_SYNC, Ptm, frames, through_port, write_snapshot
from support import events, needs_program, opencsd, run, sweep

SEEDS = sweep(range(200), 16)
IN_TICKS = ("--frequency", "soc=1GHz")


def some_ptm(seed):
    rng = random.Random(seed)
    flags = ("cycle_accurate", "broadcast", "return_stack", "gray", "barriers")
    return Ptm(
        context_bytes=(0, 1, 2, 4)[seed % 4],
        timestamp_bits=rng.choice([48, 64]),
        vmid=rng.random() < 0.8,
        **{flag: rng.random() < 0.5 for flag in flags},
    )


def assert_same(found, expected):
    found = [event for event in found if event["name"] != "context"]
    for index, (event, truth) in enumerate(zip(found, expected, strict=True)):
        fields = {key: event["fields"].get(key) for key in truth.fields}
        assert (event["name"], fields) == (truth.name, truth.fields), f"event {index}"
        if event["err"] is not None:
            assert abs(event["ts"] - truth.ticks) <= event["err"], f"event {index}"
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_events_come_back_with_their_true_time_inside_the_bound(tmp_path, seed):
    rng, ptm = random.Random(seed), some_ptm(seed)
    core = Core(ptm, Program(rng), rng, ticks=rng.choice([1 << 40, (1 << 48) - 50_000]))
    soc = write_snapshot(tmp_path / "soc", [ptm], core.trace(3000), {})
    options = (soc, "--image", core.program.write_elf(tmp_path / "a.elf"), "--strict", *IN_TICKS)

    found = assert_same(events(*options, "--detail", "ranges", synthetic=True), core.events)
    assert all(event["err"] is not None for event in found if event["name"] == "range")
    coarse = [event for event in found if event["name"] not in ("range", "timestamp")]
    assert [e for e in events(*options, synthetic=True) if e["name"] != "context"] == coarse


@needs_program("trc_pkt_lister")
@pytest.mark.parametrize("seed", SEEDS)
def test_opencsd_reads_the_same_from_our_encoder(tmp_path, seed):
    rng, ptm = random.Random(seed), replace(some_ptm(seed), gray=False)
    core = Core(ptm, Program(rng), rng)
    soc = write_snapshot(tmp_path / "soc", [ptm], core.trace(2000), {BASE: core.program.code})
    expected = []
    for event in core.events:
        if event.name == "exception_return":
            # OpenCSD takes a branch with exception number 0 for an exception, and loses its range.
            expected[-1] = {"name": "exception", "fields": {"number": 0}}
        expected.append({"name": event.name, "fields": event.fields})
    theirs = opencsd.their_steps(opencsd.listing(soc))[ptm.trace_id]
    assert theirs == list(filter(None, map(opencsd.step_of, expected)))


def test_cycle_counts_place_events_exactly_while_the_clock_is_steady(tmp_path):
    rng, ptm = random.Random(1), Ptm(cycle_accurate=True)
    core = Core(ptm, Program(rng), rng, mishaps=("off",))
    soc = write_snapshot(tmp_path / "soc", [ptm], core.trace(6000), {BASE: core.program.code})
    found = events(soc, "--detail", "ranges", "--event", "range", "--event", "timestamp", *IN_TICKS)
    expected = [event for event in core.events if event.name in ("range", "timestamp")]
    worst, errors = {False: 0, True: 0}, []
    for event, truth in zip(found, expected, strict=True):
        if truth.name == "timestamp":
            changed = truth.fields["clock_changed"]
            worst[changed], errors = max([worst[changed], *errors]), []
        elif truth.fields["instructions"] < 1000:  # A waypoint update has no cycle count.
            errors.append(abs(event["ts"] - truth.ticks))
    assert worst[False] <= 1 < worst[True]


def through_dstream(rng, framed):
    port = through_port(rng, framed)
    port += FRAME_SYNC * 126
    return b"".join(port[at : at + 504] + b"\xaa" * 8 for at in range(0, len(port) - 504, 504))


@pytest.mark.parametrize(
    ("buffer_format", "transport"),
    [
        ("coresight", lambda rng, framed: framed),
        ("coresight", through_port),
        ("dstream_coresight", through_dstream),
    ],
)
def test_unlike_cores_share_a_buffer_and_a_counter(tmp_path, buffer_format, transport):
    rng = random.Random(2)
    ptms = [Ptm(0x10), Ptm(0x6F, gray=True, timestamp_bits=48, cycle_accurate=True)]
    program = Program(rng)
    cores = [Core(ptm, program, rng, ticks=(5 << 48) + 1000) for ptm in ptms]
    trace = frames(rng, {core.ptm.trace_id: core.trace(3000) for core in cores})
    soc = write_snapshot(tmp_path / "soc", ptms, transport(rng, trace), {}, buffer_format)
    image = program.write_elf(tmp_path / "a.elf")
    found = events(soc, "--image", image, "--detail=ranges", "--strict", *IN_TICKS, synthetic=True)
    assert [event["ts"] for event in found] == sorted(event["ts"] for event in found)
    for number, core in enumerate(cores):
        assert_same([event for event in found if event["stream"] == f"cpu_{number}"], core.events)


@pytest.fixture(scope="module")
def long_core():
    rng = random.Random(3)
    core = Core(Ptm(return_stack=True), Program(rng), rng)
    return core, core.trace(40_000)


@pytest.mark.parametrize("syncs", ["frequent", "rare"])
@pytest.mark.parametrize("buffer_format", ["source_data", "coresight"])
@pytest.mark.slow
def test_threads_change_nothing(tmp_path, long_core, buffer_format, syncs):
    core, trace = long_core
    if syncs == "rare":  # Then no decoder that starts in the middle gets in step.
        trace = trace[:6] + trace[6:].replace(bytes(5) + b"\x80\x08", b"\x08")
    framed = frames(random.Random(4), {0x10: trace}) if buffer_format == "coresight" else trace
    soc = write_snapshot(tmp_path / "soc", [core.ptm], framed * 12, {}, buffer_format)
    options = ("print", soc, "--image", core.program.write_elf(tmp_path / "a.elf"))
    one, *others = (run(*options, "--threads", threads) for threads in (1, 2, 8))
    assert len(re.findall(r"\bcall\b", one.stdout)) == 12 * sum(
        e.name == "call" for e in core.events
    )
    assert all((other.stdout, other.stderr) == (one.stdout, one.stderr) for other in others)


def test_info_sums_instructions_and_time_by_function_and_vmid(tmp_path):
    rng, ptm = random.Random(5), Ptm()
    core = Core(ptm, Program(rng), rng, mishaps=("switch",))
    soc = write_snapshot(tmp_path / "soc", [ptm], core.trace(3000), {})
    image = core.program.write_elf(tmp_path / "a.elf")
    [source] = json.loads(run("info", "--json", soc, "--image", image, *IN_TICKS).stdout)["sources"]
    ranges = [event.fields for event in core.events if event.name == "range"]
    names = {at.address: name for name, body in core.program.functions.items() for at in body}

    for row in source["tables"]["functions"]:
        own = [
            r for r in ranges if (names[r["start"]], r["vmid"]) == (row["function"], row["vmid"])
        ]
        assert row["instructions"] == sum(r["instructions"] for r in own)
    vmids = source["tables"]["vmids"]
    assert {row["vmid"] for row in vmids} == {r["vmid"] for r in ranges}
    assert sum(row["instructions"] for row in vmids) == sum(r["instructions"] for r in ranges)
    assert sum(row["time_ns"] for row in vmids) == core.ticks - core.events[0].ticks
