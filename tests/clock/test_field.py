"""Clocks that stop, change their rate, wrap unseen or tick coarsely, and what the report says."""

import json
import random
import re
import struct

import pytest
from clock.devices import MS, RULE, US, Device, S, Timeline, poisson, talk
from support import events, run

ZEPHYR = """/* CTF 1.8 */
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 8; encoding = ASCII; } := letter;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { u32 timestamp; integer { size = 8; } id; }; };
event { name = named_event; id = 9; fields := struct { letter name[20]; u32 arg0; u32 arg1; }; };"""
NAMED = [
    "--match=send(id) -> named_event(name=recv, arg0)",
    "--match=named_event(name=send, arg0) -> recv(id)",
]


@pytest.fixture
def rng():
    return random.Random(1)


@pytest.fixture
def host():
    return Device("host")


@pytest.fixture
def mcu():
    return Device("mcu", start=777 * S, ppm=-35)


def write_zephyr(folder, mcu):
    """A stream of 32-bit nanoseconds."""
    mcu.log.sort()
    folder.mkdir(exist_ok=True)
    (folder / "metadata").write_text(ZEPHYR)
    (folder / "uart").write_bytes(
        b"".join(
            struct.pack("<IB20sII", mcu.read(t) % 2**32, 9, name.encode(), key, 0)
            for t, name, key in mcu.log
        )
    )


def on_zephyr(folder, host, mcu, *options):
    """The board's events, each with its true time."""
    write_zephyr(folder, mcu)
    inputs = host.write(folder), folder / "uart", "--metadata", folder
    found = events(*inputs, "--source=uart", *options)
    placed = [(event, t) for event, (t, _, _) in zip(found, mcu.log, strict=True)]
    assert all(e["err"] is None or abs(e["ts"] - t) <= e["err"] for e, t in placed)
    return placed


def changes(timeline):
    return timeline.report()["clocks"][1]["changes"]


def rows(timeline, query):
    output = run("query", "--format=jsonl", query, *timeline.arguments).stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.slow
def test_the_report_and_the_merged_trace_tell_of_a_halt(tmp_path, rng, host, mcu):
    mcu.pause = range(12 * S, 15 * S + 200 * MS)
    host.note(0, "work")
    talk(rng, host, mcu, poisson(rng, 100, 20))
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    [change] = changes(timeline)
    assert change["kind"] == "stop" and change["size"] == pytest.approx(3200 * MS, abs=10 * US)
    words = "stood still for 3.2 s at 12.0 s"
    text = run("clocks", *timeline.arguments, "--html", tmp_path / "page.html").stdout
    assert [line.split(":")[0] for line in text.splitlines()[:3]] == ["host", "mcu", ""]
    assert f"mcu {words}" in text and words in (tmp_path / "page.html").read_text()
    run("merge", *timeline.arguments, "-o", tmp_path / "all.pftrace")
    assert len(events(tmp_path / "all.pftrace", "--event", words)) >= 1
    assert b"Clock c: bound (ns)" in (tmp_path / "all.pftrace").read_bytes()


@pytest.mark.parametrize("ids", [1, 256, 2**32])
@pytest.mark.slow
def test_a_change_of_frequency(tmp_path, rng, host, mcu, ids):
    mcu.hz, mcu.gear = 64_000_000, (range(10 * S, 16 * S), 0.25)
    host.note(0, "work")
    talk(rng, host, mcu, poisson(rng, 40, 24), ids=ids)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert [change["text"] for change in changes(timeline)] == [
        "ran at 16 MHz from 10.0 s to 16.0 s"
    ]
    assert timeline.error("mcu") < 10 * US and timeline.bound("mcu") < 30 * US


def test_one_exchange_between_sleeps_is_enough_where_the_wrap_is_known(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, range(S, 300 * S, 10 * S))
    placed = on_zephyr(tmp_path, host, mcu, *NAMED)
    assert max(abs(event["ts"] - t) for event, t in placed) < 50 * US


@pytest.mark.parametrize("host_goes_on", [False, True])
def test_a_silence_after_the_last_pair_may_hide_a_wrap(tmp_path, rng, host, mcu, host_goes_on):
    talk(rng, host, mcu, poisson(rng, 50, 5))
    for t in (*range(6 * S, 7 * S, 5 * MS), *range(13 * S, 14 * S, 5 * MS)):
        mcu.note(t, "work")
    host.note((14 if host_goes_on else 7) * S, "work")
    placed = on_zephyr(tmp_path, host, mcu, *NAMED)
    assert all(event["err"] is None for event, t in placed if t > 12 * S)
    last_bounded = max(t for event, t in placed if event["err"] is not None)
    assert last_bounded // (100 * MS) == (59 if host_goes_on else 69)


def test_an_announcement_places_a_sleep_and_ends_a_bound(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, [*poisson(rng, 50, 5), *poisson(rng, 50, 5, begin=15)])
    mcu.pause = range(7 * S, 10 * S)
    mcu.note(7 * S - 20 * US, "pm_system_suspend_enter")
    mcu.note(10 * S + 20 * US, "pm_system_suspend_exit")
    for t in range(6 * S + 50 * MS, 22 * S, 100 * MS):
        mcu.note(t, "work")
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    work = [e for e in timeline.events["mcu"] if e["name"] == "work" and e["true"] < 15 * S]
    assert max(event["err"] for event in work) < MS

    mcu.log = [event for event in mcu.log if event[0] < 15 * S]
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert "announces a sleep" in timeline.stderr


@pytest.mark.parametrize("most", [60 * US, 400 * US])
@pytest.mark.slow
def test_no_bound_rests_on_sends_that_are_stamped_late(tmp_path, rng, host, mcu, most):
    talk(rng, host, mcu, poisson(rng, 100, 20))
    host.log = [
        (t + (rng.randrange(most) if name == "send" and rng.random() < 0.1 else 0), name, key)
        for t, name, key in host.log
    ]
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE)
    assert timeline.error("mcu") < 3 * US < 18 * US < timeline.bounds("mcu")[0]


def test_a_negative_min_is_for_sends_that_are_always_late(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 10))
    host.log = [(t + (100 * US if name == "send" else 0), name, key) for t, name, key in host.log]
    assert "negative 'min'" in Timeline(tmp_path, [host, mcu], "--match", RULE).stderr
    rules = "--match", "host/send(id) -> recv(id) min -100us", "--match", "mcu/send(id) -> recv(id)"
    timeline = Timeline(tmp_path, [host, mcu], *rules)
    assert timeline.error("mcu") < US and timeline.bound("mcu") < 25 * US and not timeline.stderr


@pytest.mark.slow
def test_max_bounds_one_way_traffic_and_a_false_one_is_reported(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 20), back=False)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE + " max 100us").assert_sound()
    assert timeline.bound("mcu") < 60 * US and not timeline.stderr
    talk(rng, mcu, host, poisson(rng, 50, 20), first=1 << 20, back=False)
    assert "'max'" in Timeline(tmp_path, [host, mcu], "--match", RULE + " max 5us").stderr


def test_messages_place_the_events_of_one_tick(tmp_path, rng, host, mcu):
    mcu.hz = 100
    talk(rng, host, mcu, poisson(rng, 200, 5))
    for t, name, _ in list(mcu.log):
        if name == "recv":
            mcu.note(t + 10 * US, "work")
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    work = sorted(event["err"] for event in timeline.events["mcu"] if event["name"] == "work")
    assert work[len(work) // 2] < 300 * US and "rejected" not in timeline.stderr
    shown = {e["ts"] for e in timeline.events["mcu"] if e["name"] == "recv"}
    table = rows(timeline, "SELECT to_ts FROM messages WHERE to_source = 'mcu'")
    assert {row["to_ts"] for row in table} == shown


@pytest.mark.slow
def test_a_latency_has_not_the_error_that_its_ends_share(tmp_path, rng, host, mcu):
    gateway = Device("gateway", start=5 * S, ppm=12)
    talk(rng, host, gateway, poisson(rng, 50, 20), latency=lambda rng: 2 * MS + rng.randrange(US))
    talk(rng, gateway, mcu, poisson(rng, 50, 18, begin=2), first=1 << 20)
    timeline = Timeline(tmp_path, [host, gateway, mcu], "--match", RULE)
    columns = "min(to_err) AS err, median(latency_err) AS own"
    [row] = rows(timeline, f"SELECT {columns} FROM messages WHERE to_source = 'mcu'")
    assert 20 * US < row["own"] < 25 * US and row["err"] > 2 * MS


def test_a_ring_shares_its_slack(tmp_path, rng, host):
    ring = [host, *(Device(f"d{n}", start=n * S, ppm=10 * n) for n in (1, 2, 3))]
    for n, sender in enumerate(ring):
        talk(rng, sender, ring[(n + 1) % 4], poisson(rng, 50, 10), first=n << 20, back=False)
    timeline = Timeline(tmp_path, ring, "--match", RULE).assert_sound()
    assert max(timeline.error(device.name) for device in ring) < 5 * US


def test_two_signals_pair_by_their_rhythm_alone(tmp_path, rng, host, mcu):
    mcu.pause = range(20 * S, 23 * S)
    for t in poisson(rng, 10, 40):
        host.note(t, "D0", 1)
        host.note(t + 5 * MS, "D0", 0)
        mcu.note(t + rng.randrange(US), "toggle")
    timeline = Timeline(tmp_path, [host, mcu], "--match", "host/D0(id=1) = mcu/toggle()")
    bounded = [e for e in timeline.events["mcu"] if e["err"] is not None and e["err"] < 5 * US]
    assert len(bounded) > 0.98 * len(mcu.log)
    assert all(abs(event["ts"] - event["true"]) <= event["err"] for event in bounded)


class TestAuto:
    def test_tells_zephyrs_named_events_apart(self, tmp_path, rng, host, mcu):
        talk(rng, host, mcu, poisson(rng, 20, 10))
        placed = on_zephyr(tmp_path, host, mcu, "--match=auto")
        assert max(event["err"] for event, _ in placed) < 40 * US

    @pytest.mark.parametrize("counted", [False, True])
    def test_finds_a_pulse(self, tmp_path, rng, host, mcu, counted):
        for n, t in enumerate(range(S, 60 * S, S) if counted else poisson(rng, 5, 30)):
            for device in (host, mcu):
                device.note(t + rng.randint(-US, US), "sync_pulse", n * counted)
        host.log = host.log[5:]
        timeline = Timeline(tmp_path, [host, mcu], "--match=auto").assert_sound()
        assert " = sync_pulse(" in timeline.stderr and timeline.bound("mcu") < 10 * US

    def test_gives_the_offset_for_each_way_that_fits(self, tmp_path, rng, host, mcu):
        talk(rng, host, mcu, range(S, 11 * S, 10 * MS), ids=256, back=False)
        stderr = Timeline(tmp_path, [host, mcu], "--match=auto").stderr
        offsets = re.findall(r"--offset mcu=([-+.\d]+)s", stderr)
        [true] = [offset for offset in offsets if abs(float(offset) + 777) < 0.01]
        chosen = Timeline(tmp_path, [host, mcu], "--match=auto", f"--offset=mcu={true}s")
        assert len(offsets) >= 5 and chosen.assert_sound().error("mcu") < 25 * US

    def test_prints_rules_that_pair_the_same_when_pasted(self, tmp_path, rng, host, mcu):
        talk(rng, host, mcu, poisson(rng, 20, 10))
        own = "--match=host/send(id) -> mcu/recv(id) min 20us"
        found = Timeline(tmp_path, [host, mcu], own, "--match=auto").report()["rules"]
        pasted = Timeline(tmp_path, [host, mcu], *(f"--match={rule['text']}" for rule in found))
        assert [r["pairs"] for r in pasted.report()["rules"]] == [r["pairs"] for r in found]
        assert len(found) == 2

    @pytest.mark.slow
    def test_finds_the_rule_of_a_large_hub(self, tmp_path, rng, host):
        boards = [Device(f"m{n}", start=rng.randrange(999 * S)) for n in range(100)]
        for n, board in enumerate(boards):
            talk(rng, host, board, poisson(rng, 4, 10), first=n << 20)
        timeline = Timeline(tmp_path, [host, *boards], "--match=auto")
        assert f"took --match '{RULE}' [clock.auto]\n" in timeline.stderr
        assert max(timeline.bound(board.name) for board in boards) < 100 * US


def test_a_nested_key_and_a_number_as_text(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 20, 3), back=False)
    sent = [
        {"ph": "i", "name": "tx", "ts": t / US, "pid": 1, "tid": 1}
        | {"args": {"data": {"detail": str(key) if key % 2 else key}}}
        for t, _, key in host.log
    ]
    (tmp_path / "app.json").write_text(json.dumps(sent))
    inputs = tmp_path / "app.json", mcu.write(tmp_path), "--match=tx(data.detail) -> recv(id)"
    [rule] = json.loads(run("clocks", "--json", *inputs).stdout)["rules"]
    assert rule["pairs"] == len(mcu.log)


def test_where_both_clocks_may_hide_wraps_a_silence_has_only_its_edges(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, [*poisson(rng, 100, 2), *poisson(rng, 100, 2, begin=5)])
    mcu.note(4 * S, "work")
    for device in (host, mcu):
        write_zephyr(tmp_path / device.name, device)
    rule = "--match=named_event(name=send, arg0) -> named_event(name=recv, arg0)"
    found = events(tmp_path / "host", tmp_path / "mcu", rule, "--source=mcu")
    for event, (t, name, _) in zip(found, mcu.log, strict=True):
        assert abs(event["ts"] - t) <= event["err"]
        assert event["err"] > 900 * MS if name == "work" else event["err"] < 5 * MS
