"""Snapshots, and the weaker kinds of evidence."""

import json
import random

import pytest
from clock.devices import MS, RULE, US, Device, S, Timeline, poisson, talk
from support import events, run
from support.perfetto import BOOTTIME, MONOTONIC, REALTIME, packet, snapshot, track_event

GPU, DSP = 0x8000_0001, 0x8000_0002
UUID = 'uuid = "00000000-0000-0000-0000-000000000001";'


def perfetto_trace(path, snapshots, stamps):
    """`stamps` holds (clock, reading, true time)."""
    packets = [snapshot(readings, BOOTTIME) for readings in snapshots]
    packets += [track_event(ts, "e", args={"true": t}, clock=clock) for clock, ts, t in stamps]
    path.write_bytes(b"".join(packets))
    return path


def placed(*arguments):
    """The error and the bound of each event, by its true time. Every bound must hold."""
    found = {e["fields"]["true"]: e for e in events(*arguments) if "true" in e["fields"]}
    assert all(e["err"] is None or abs(e["ts"] - t) <= e["err"] for t, e in found.items()), found
    return {t: (e["ts"] - t, e["err"]) for t, e in found.items()}


def evidence(*arguments):
    clocks = json.loads(run("clocks", "--json", *arguments).stdout)["clocks"]
    return {clock["label"]: clock["evidence"] for clock in clocks}


@pytest.mark.parametrize("count", [2, 3, 30])
@pytest.mark.parametrize("rate", [0.0192, 1.0001, 2.9])
def test_counters_of_any_rate_over_two_hops(tmp_path, count, rate):
    def gpu(t):
        return 5 * S + round(t * rate)

    def dsp(t):
        return round(t * 0.25)

    times = [n * S for n in range(1, count + 1)]
    snapshots = [{BOOTTIME: t, GPU: gpu(t)} for t in times]
    snapshots += [{GPU: gpu(t + MS), DSP: dsp(t + MS)} for t in times]
    stamps = [(DSP, dsp(t), t) for t in range(S + 7 * MS, (count + 1) * S, 170 * MS)]
    trace = perfetto_trace(tmp_path / "t", snapshots, stamps)
    for error, bound in placed(trace).values():
        assert abs(error) < 200 and bound < 10 * US


def test_a_change_of_rate_is_followed(tmp_path):
    def monotonic(t):
        return t + max(t - 10 * S, 0) // 5000

    snapshots = [{BOOTTIME: t, MONOTONIC: monotonic(t)} for t in range(S, 21 * S, S)]
    stamps = [(MONOTONIC, monotonic(t), t) for t in range(S, 20 * S, 130 * MS)]
    trace = perfetto_trace(tmp_path / "t", snapshots, stamps)
    assert max(abs(error) for error, _ in placed(trace).values()) < 2 * US
    assert "--max-wander" in run("check", trace).stderr


def test_a_snapshot_that_was_interrupted_is_rejected(tmp_path):
    times = range(S, 20 * S, S)
    snapshots = [{BOOTTIME: t, GPU: t + t // 10**4 + (t == 9 * S) * 80 * US} for t in times]
    stamps = [(GPU, t + t // 10**4, t) for t in range(S, 19 * S, 300 * MS)]
    trace = perfetto_trace(tmp_path / "t", snapshots, stamps)
    assert all(abs(error) < 5 and bound < 2 * US for error, bound in placed(trace).values())
    assert json.loads(run("clocks", "--json", trace).stdout)["links"][0]["rejected_pairs"] == 1


def test_two_snapshots_that_disagree_a_little_widen_the_bound(tmp_path):
    snapshots = [
        {BOOTTIME: 9 * S, MONOTONIC: S + 30 * US},
        {BOOTTIME: 9 * S + MS, MONOTONIC: S + MS},
    ]
    trace = perfetto_trace(tmp_path / "t", snapshots, [(MONOTONIC, 4 * S, 12 * S)])
    assert 30 * US <= placed(trace)[12 * S][1] < 31 * US


def test_a_sequence_clock_that_copies_another_does_not_drift(tmp_path):
    trace = perfetto_trace(tmp_path / "t", [{BOOTTIME: 77 * S, 64: 77 * S}], [(64, 99 * S, 99 * S)])
    assert placed(trace)[99 * S][1] < US


@pytest.mark.parametrize("reference", [BOOTTIME, MONOTONIC])
def test_a_suspend_is_found_in_the_silence(tmp_path, reference):
    def readings(awake):
        return {BOOTTIME: awake + (awake > 5 * S) * 60 * S, MONOTONIC: awake}

    stamps = [
        (clock, readings(awake)[clock], readings(awake)[reference])
        for clock, first in ((BOOTTIME, S + 50 * MS), (MONOTONIC, S + 5 * MS))
        for awake in range(first, 10 * S, 100 * MS)
    ]
    trace = perfetto_trace(tmp_path / "t", [readings(S), readings(10 * S)], stamps)
    name = "BOOTTIME" if reference == BOOTTIME else "MONOTONIC"
    found = placed(trace, f"--reference=t/{name}").values()
    assert sum(bound is None for _, bound in found) <= 3
    assert all(error == 0 and bound < US for error, bound in found if bound is not None)


@pytest.mark.parametrize("step", [2500 * MS, 3600 * S])
def test_a_clock_that_is_set_back(tmp_path, step):
    def wall(t):
        return 1_700_000_000 * S + t - (t > 10_200 * MS) * step

    snapshots = [{BOOTTIME: t, REALTIME: wall(t)} for t in range(S, 21 * S, S)]
    stamps = [(REALTIME, wall(t), t) for t in range(S + 50 * MS, 20 * S, 100 * MS)]
    trace = perfetto_trace(tmp_path / "t", snapshots, stamps)
    found = placed(trace)
    assert len(found) == len(stamps)
    assert found[9_050 * MS][1] is None and found[11_050 * MS][1] is None
    assert found[2_050 * MS][0] == found[19_050 * MS][0] == 0
    assert (found[19_050 * MS][1] is None) == (step > 20 * S)
    assert "set back" in run("check", trace).stderr

    # As the reference it does not take the other clocks back with it.
    steady = perfetto_trace(tmp_path / "t", snapshots, [(BOOTTIME, t, t) for _, _, t in stamps])
    order = [event["fields"]["true"] for event in events(steady, "--reference=t/REALTIME")]
    assert order == sorted(order)


def test_one_snapshot_gives_no_rate_for_a_counter(tmp_path):
    trace = perfetto_trace(tmp_path / "t", [{BOOTTIME: S, GPU: 500}], [(GPU, 600, S + 100)])
    assert placed(trace) == {S + 100: (0, None)}
    assert "does not tell its rate" in run("check", trace).stderr


def test_a_clock_that_its_own_source_does_not_relate(tmp_path):
    trace = perfetto_trace(tmp_path / "t", [], [(BOOTTIME, 9 * S, 9 * S), (GPU, 5, 9 * S + 1)])
    assert placed(trace) == {9 * S: (0, 0), 9 * S + 1: (-1, None)}
    assert "unrelated" in run("check", trace).stderr


def test_a_global_clock_joins_the_one_source_whose_snapshots_hold_it(tmp_path):
    snapshots = [{BOOTTIME: t, GPU: t // 20} for t in (S, 2 * S, 3 * S)]
    a, b = (perfetto_trace(tmp_path / name, snapshots, [(BOOTTIME, S, S)]) for name in "ab")
    counter = perfetto_trace(tmp_path / "c", [], [(GPU, 75 * MS, 1500 * MS)])
    assert placed(a, counter)[1500 * MS][0] == 0
    assert placed(a, counter, b)[1500 * MS][1] is None
    assert "taken for neither" in run("check", a, counter, b).stderr
    assert placed(a, counter, b, f"--same-clock=c=a/{GPU}")[1500 * MS][1] < US


def working(name, times=(5 * S, 6 * S), **settings):
    device = Device(name, **settings)
    for t in times:
        device.note(t, "work")
    return device


def times_of(timeline, name):
    return [(event["ts"], event["err"]) for event in timeline.events[name]]


def test_an_unrelated_source_starts_where_the_timeline_starts(tmp_path):
    timeline = Timeline(tmp_path, [working("a"), working("b", start=90 * S)])
    assert times_of(timeline, "a") == [(5 * S, 0), (6 * S, 0)]
    assert times_of(timeline, "b") == [(5 * S, None), (6 * S, None)]
    assert "--match auto" in timeline.stderr
    run("check", *timeline.arguments)
    run("print", *timeline.arguments, "--max-error=1s", status=1)
    other = Timeline(tmp_path, [working("a"), working("b", start=90 * S)], "--reference=b")
    assert times_of(other, "a") == [(95 * S, None), (96 * S, None)]


def test_sources_that_are_related_only_to_each_other_keep_their_distance(tmp_path):
    rng = random.Random(1)
    b, c = Device("b", start=90 * S), working("c", [S // 2], start=40 * S)
    talk(rng, b, c, poisson(rng, 50, 5))
    timeline = Timeline(tmp_path, [working("a", [S // 2]), b, c], "--match", RULE).assert_sound()
    assert times_of(timeline, "c")[0] == (S // 2, None)
    assert timeline.error("b") < 5 * US


def test_traces_on_one_clock_keep_their_own_offsets(tmp_path):
    a = working("a", attributes=UUID + "offset = 1000;")
    timeline = Timeline(tmp_path, [a, working("b", attributes=UUID + "offset = 1003;")])
    assert times_of(timeline, "b") == [(5 * S + 1003, 0), (6 * S + 1003, 0)]
    assert not timeline.stderr


def test_same_clock_equates_the_readings(tmp_path):
    lttng = working("a", attributes="offset_s = 1700000000; absolute = true;").write(tmp_path)
    trace = perfetto_trace(
        tmp_path / "t", [{BOOTTIME: 8 * S, MONOTONIC: S}], [(BOOTTIME, 12 * S, 1_700_000_005 * S)]
    )
    [(error, bound)] = placed(lttng, trace, "--same-clock=a/c=t/MONOTONIC").values()
    assert error == 0 and bound < US


@pytest.mark.parametrize("offset", ["b=+1.5ms", "a=-1.5ms"])
def test_an_offset_overrules_wall_clocks(tmp_path, offset):
    devices = [working(name, attributes="absolute = true;") for name in "ab"]
    timeline = Timeline(tmp_path, devices, "--offset", offset)
    (a, _), (b, bound) = times_of(timeline, "a")[0], times_of(timeline, "b")[0]
    assert b - a == 1500 * US and bound is None


@pytest.mark.parametrize("host", ["a", "b"])
def test_wall_clocks_have_no_bound_across_machines(tmp_path, host):
    a = working("a", attributes="offset_s = 100; absolute = true;")
    b = working("b", attributes="offset_s = 107; absolute = true;", host=host)
    timeline = Timeline(tmp_path, [a, b])
    assert times_of(timeline, "b")[0] == (112 * S, 10 * US if host == "a" else None)
    assert ("only the wall clock" in timeline.stderr) == (host == "b")


def test_a_wall_clock_reaches_the_reference_through_snapshots(tmp_path):
    trace = perfetto_trace(tmp_path / "t", [{BOOTTIME: S, REALTIME: 101 * S}], [(BOOTTIME, S, S)])
    ctf = working("a", attributes="offset_s = 100; absolute = true;").write(tmp_path)
    assert [e["ts"] for e in events(trace, ctf) if e["source"] == "a"] == [5 * S, 6 * S]
    assert [e["ts"] for e in events(ctf, trace) if e["source"] == "t"] == [101 * S]
    assert evidence(trace, ctf)["a/c"] == "wall_clock"


@pytest.mark.parametrize("heard", [1, 11])
def test_an_epoch_without_evidence_lies_beside_the_other(tmp_path, heard):
    rng = random.Random(1)
    host, mcu = Device("host"), working("mcu", range(S, 20 * S, S), start=500 * S, reset=10 * S)
    talk(rng, host, mcu, poisson(rng, 50, 8, begin=heard))
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    for event in timeline.events["mcu"]:
        assert (event["err"] is None) == ((event["true"] < 10 * S) != (heard == 1))
    assert "back to back" in timeline.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--reference=z", "The sources are: a"),
        ("--reference=a/z", "That source has: a/c"),
        ("--same-clock=a=z/c", "no source is named 'z'"),
        ("--offset=z=1s", "'z'"),
    ],
)
def test_a_name_that_is_not_there(tmp_path, option, message):
    assert message in run("print", working("a").write(tmp_path), option, status=2).stderr


def test_a_clock_that_steps_at_every_snapshot_follows_the_latest(tmp_path):
    def reading(n):
        return 10**18 + n * S + n * n * MS

    snapshots = [{BOOTTIME: n * S, REALTIME: reading(n)} for n in range(1, 1500)]
    stamps = [(REALTIME, reading(n) + MS, n * S + MS) for n in range(1, 1500, 100)]
    trace = perfetto_trace(tmp_path / "trace", snapshots, stamps)
    assert [event["ts"] for event in events(trace)] == [t for _, _, t in stamps]
    assert "too often to be fitted" in run("clocks", trace).stdout


@pytest.mark.parametrize(("booted_later", "is_one_boot"), [(MS, True), (3600 * S, False)])
def test_namesakes_share_a_kernel_only_if_they_booted_together(tmp_path, booted_later, is_one_boot):
    def recording(name, boot):
        named = packet({45: {17: "bench"}})
        clocks = snapshot({BOOTTIME: 5 * S, REALTIME: 10**18 + boot + 5 * S}, BOOTTIME)
        marks = [track_event(t * S, "e") for t in (5, 6)]
        (tmp_path / name).write_bytes(b"".join([named, clocks, *marks]))
        return tmp_path / name

    inputs = recording("first", 0), recording("second", booted_later)
    assert ("clock.same_kernel" in run("check", *inputs).stderr) == is_one_boot
    first, second = ([e["ts"] for e in events(*inputs, "--source", i.name)] for i in inputs)
    assert second == (first if is_one_boot else [time + booted_later for time in first])


@pytest.mark.parametrize("count", [2, 6, 200])
def test_a_burst_of_scattered_snapshots_tells_no_rate(tmp_path, count):
    rng = random.Random(count)
    times = [S + n * 1500 for n in range(count)]
    snapshots = [{BOOTTIME: t, GPU: 5 * S + t + rng.randrange(-400, 400)} for t in times]
    [event] = events(perfetto_trace(tmp_path / "trace", snapshots, [(GPU, 205 * S, 200 * S)]))
    assert event["err"] is None or abs(event["ts"] - 200 * S) <= event["err"]
