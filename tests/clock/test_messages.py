"""Alignment by matched events, on set-ups that make-rig does not have."""

import math
import random
import struct

import pytest
from clock.devices import MS, RULE, US, Device, S, Timeline, poisson, talk, usual_latency
from etm.small_traces import local_time, stimulus
from etm.units import words
from support import events, run, sweep


@pytest.fixture
def rng():
    return random.Random(1)


@pytest.fixture
def host():
    return Device("host")


@pytest.fixture
def mcu():
    return Device("mcu", start=777 * S, ppm=-35)


@pytest.mark.parametrize("seed", sweep(range(200), 12))
def test_bounds_hold_on_random_rigs(tmp_path, seed):
    rng = random.Random(seed)
    devices = [Device("d0")]
    seconds = rng.choice([2, 20, 200, 2000])
    for n in range(1, rng.randint(2, 4)):
        period = rng.choice([30, 300, 3000])
        device = Device(
            f"d{n}",
            start=rng.randrange(10**6 * S),
            ppm=rng.uniform(-1, 1) * rng.choice([50, 400]),
            swing=rng.uniform(0, min(0.4 * period / math.tau, 20)),
            period=period * S,
            hz=rng.choice([S, 64_000_000, 1_000_000, 32_768]),
        )
        for peer in rng.sample(devices, rng.randint(1, min(n, 2))):
            floor, spread = rng.choice([2 * US, 50 * US, 5 * MS]), rng.choice([0.1, 1, 5])
            shape, extra = rng.choice([1, 4]), rng.choice([0, floor])

            def latency(rng, floor=floor, spread=spread, shape=shape):
                return floor + int(rng.gammavariate(shape, floor * spread / shape))

            times = poisson(rng, rng.choice([5, 50, 500]) / seconds, seconds)
            first = (n * 8 + devices.index(peer)) << 20
            back = lambda rng, latency=latency, extra=extra: latency(rng) + extra  # noqa: E731
            talk(rng, peer, device, [S, *times], first=first, latency=latency, back=back)
        for t in poisson(rng, 50 / seconds, 2 * seconds, begin=0):
            device.note(t, "work")
        devices.append(device)
    timeline = Timeline(tmp_path, devices, "--match", RULE).assert_sound()
    assert "contradict" not in timeline.stderr
    assert all(timeline.bound(device.name) < S for device in devices)


@pytest.mark.parametrize("ids", [1, 256])
@pytest.mark.slow
def test_ids_that_repeat(tmp_path, rng, host, mcu, ids):
    talk(rng, host, mcu, poisson(rng, 100, 30), ids=ids)
    # The traces begin and end at different messages, so counting occurrences cannot pair them.
    host.log = [event for event in host.log if event[0] < 25 * S]
    mcu.log = [event for event in mcu.log if event[0] > 8 * S]
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert timeline.error("mcu") < 2 * US
    assert timeline.bound("mcu") < 25 * US


def test_ids_that_wrap_once_in_traces_that_overlap_in_part(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 100, 30), ids=2048)
    host.log = [event for event in host.log if event[0] < 19 * S]
    mcu.log = [event for event in mcu.log if event[0] > 13 * S]
    assert Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound().error("mcu") < 10 * US


@pytest.mark.slow
def test_aliases_that_tie_need_a_rough_offset(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, range(S, 20 * S, 10 * MS), ids=256, turn=100 * US)
    tied = Timeline(tmp_path, [host, mcu], "--match", RULE)
    assert "--offset" in tied.stderr and "2.56 s apart" in tied.stderr
    assert tied.bounds("mcu")[0] == math.inf
    hinted = Timeline(tmp_path, [host, mcu], "--match", RULE, "--offset=mcu=-776.2s")
    assert hinted.assert_sound().error("mcu") < US


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("periodic", [False, True])
def test_ids_that_repeat_in_traces_that_overlap_in_part(tmp_path, host, mcu, seed, periodic):
    rng = random.Random(seed)
    times = range(0, 39 * S, 50 * MS) if periodic else poisson(rng, 20, 35, begin=0)
    talk(rng, host, mcu, times, ids=256)
    host.log = [event for event in host.log if event[0] < 20 * S]
    mcu.log = [event for event in mcu.log if event[0] > (19 if periodic else 15) * S]
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE)
    if periodic:
        assert timeline.bounds("mcu")[0] == math.inf and "rough --offset" in timeline.stderr
    else:
        assert timeline.error("mcu") < 20 * US and timeline.bounds("mcu")[0] < 30 * US


@pytest.mark.slow
def test_false_pairs_are_rejected_and_reported(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 30))
    for n, early in enumerate([100 * US, MS, 5 * S] * 10):
        host.note(t := rng.randrange(6 * S, 30 * S), "send_false", 10**6 + n)
        mcu.note(t - early, "recv_false", 10**6 + n)
    timeline = Timeline(tmp_path, [host, mcu], "--match", "send*(id) -> recv*(id)").assert_sound()
    assert timeline.error("mcu") < US
    assert "30 of" in timeline.stderr
    [link] = timeline.report()["links"]
    assert link["rejected_pairs"] == len(link["rejected"]) == 30


def test_a_corrupt_id_loses_to_the_true_arrival(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 10))
    t, _, key = mcu.log[100]
    mcu.note(t - 40 * US, "recv_corrupt", key)
    timeline = Timeline(tmp_path, [host, mcu], "--match", "send(id) -> recv*(id)").assert_sound()
    assert timeline.report()["rules"][0]["rejected_pairs"] == 1


@pytest.mark.parametrize("ids", [256, 2**32])
@pytest.mark.parametrize("rule", [RULE, "auto"])
@pytest.mark.slow
def test_a_hub_whose_devices_count_through_the_same_ids(tmp_path, rng, host, ids, rule):
    boards = [Device(f"m{n}", start=rng.randrange(999 * S), ppm=20 * n - 35) for n in range(4)]
    for board in boards:
        talk(rng, host, board, poisson(rng, 20, 20), ids=ids)
    timeline = Timeline(tmp_path, [host, *boards], "--match", rule)
    assert "no steady clocks" not in timeline.stderr
    for board in boards:
        assert timeline.error(board.name) < 3 * US and timeline.bounds(board.name)[-1] < 50 * US


def test_a_rough_offset_breaks_a_tie_where_few_messages_arrive(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, range(S, 21 * S, 20 * MS), ids=64, turn=100 * US)
    for n, t in enumerate(range(21 * S, 41 * S, 20 * MS), start=1000):
        host.note(t, "send", n % 64)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE, "--offset", "mcu=-776.8s")
    assert timeline.assert_sound().error("mcu") < 2 * US


@pytest.mark.parametrize("rule", [RULE, "pulse(id) = pulse(id) within 2us"])
@pytest.mark.parametrize("lone", [1, 30])
def test_one_pair_beyond_a_step_takes_the_bound_away(tmp_path, rng, host, mcu, rule, lone):
    mcu.pause = range(5 * S, 9 * S) if lone == 1 else range(24 * S, 28 * S)
    talk(rng, host, mcu, [*poisson(rng, 20, 12, begin=10), lone * S])
    for second in (*range(10, 22), lone):
        host.note(second * S, "pulse", second)
        mcu.note(second * S, "pulse", second)
    for t in poisson(rng, 5, 33, begin=0):
        mcu.note(t, "work")
    timeline = Timeline(tmp_path, [host, mcu], "--match", rule)
    for event in timeline.events["mcu"]:
        assert event["err"] is None or abs(event["ts"] - event["true"]) <= event["err"]
        assert event["err"] is not None or not 11 * S < event["true"] < 21 * S


def test_pulses_that_deny_the_stated_rate_are_reported(tmp_path, host):
    mcu = Device("mcu", ppm=250_000)
    for second in range(1, 20):
        host.note(second * S, "pulse", second)
        mcu.note(second * S, "pulse", second)
    timeline = Timeline(tmp_path, [host, mcu], "--match", "pulse(id) = pulse(id)").assert_sound()
    assert "mcu/c runs at 1.25 times its stated rate" in timeline.stderr


def test_conditions_tell_zephyrs_named_events_apart(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 20, 10))
    mcu.log.sort()
    (tmp_path / "metadata").write_text(
        """/* CTF 1.8 */
        typealias integer { size = 32; align = 8; } := u32;
        typealias integer { size = 8; encoding = ASCII; } := letter;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { u32 timestamp; integer { size = 8; } id; }; };
        event { name = named_event; id = 9;
                fields := struct { letter name[20]; u32 arg0; u32 arg1; }; };"""
    )
    (tmp_path / "uart").write_bytes(
        b"".join(
            struct.pack("<IB20sII", mcu.read(t) % 2**32, 9, name.encode(), key, len(name) + 12)
            for t, name, key in mcu.log
        )
    )
    found = events(
        *(host.write(tmp_path), tmp_path / "uart", "--metadata", tmp_path, "--source=uart"),
        "--match=send(id) -> named_event(name=recv, arg0)",
        '--match=named_event(arg0, name = "send", arg1=0x10) -> recv(id)',
    )
    for event, (t, _, _) in zip(found, mcu.log, strict=True):
        assert abs(event["ts"] - t) < 2 * US < event["err"] < 30 * US


def test_itm_writes_with_a_bound_of_their_own_are_matched(tmp_path, rng, host, mcu):
    mcu.start, mcu.hz = 0, 1_000_000
    talk(rng, host, mcu, poisson(rng, 20, 10))
    mcu.log.sort()
    trace, before = b"", 0
    for t, name, key in mcu.log:
        trace += stimulus(1 + (name == "send"), words(key)) + local_time(mcu.read(t) - before)
        before = mcu.read(t)
    (tmp_path / "swo").write_bytes(trace)
    found = events(
        *(host.write(tmp_path), tmp_path / "swo", "--trace-unit=itm", "--frequency=swo=1MHz"),
        *("--source=swo", "--event=itm_write"),
        "--match=send(id) -> itm_write(port=1, value)",
        "--match=itm_write(port=2, value) -> recv(id)",
    )
    for event, (t, _, _) in zip(found, mcu.log, strict=True):
        assert abs(event["ts"] - t) < 3 * US < event["err"] < 40 * US


def test_one_way_traffic_has_no_bound(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 30), back=False)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE + " min 20us").assert_sound()
    assert "one side only" in timeline.stderr
    assert timeline.bounds("mcu")[0] == math.inf
    assert timeline.error("mcu") < 2 * US


def test_a_ring_of_one_way_links_is_bounded(tmp_path, rng, host, mcu):
    ring = [host, mcu, Device("dsp", start=5 * S, ppm=20)]
    for n in range(3):
        talk(rng, ring[n], ring[(n + 1) % 3], poisson(rng, 50, 20), first=n << 20, back=False)
    timeline = Timeline(tmp_path, ring, "--match", RULE).assert_sound()
    assert max(timeline.bound("mcu"), timeline.bound("dsp")) < 70 * US


@pytest.mark.slow
def test_the_tightest_path_wins_and_a_cycle_stays_causal(tmp_path, rng, host, mcu):
    dsp = Device("dsp", start=5 * S, ppm=20)
    talk(rng, host, mcu, poisson(rng, 30, 20), latency=lambda rng: 9 * MS, back=usual_latency)
    talk(rng, host, dsp, poisson(rng, 30, 20), first=1 << 20)
    talk(rng, dsp, mcu, poisson(rng, 30, 20), first=2 << 20, back=lambda rng: 200 * US)
    timeline = Timeline(tmp_path, [host, mcu, dsp], "--match", RULE).assert_sound()
    assert timeline.report()["clocks"][1]["path"] == ["mcu/c", "dsp/c", "host/c"]
    assert timeline.bound("mcu") < 100 * US  # The path alone gives 130 us.


def test_a_cycle_that_does_not_close_is_reported(tmp_path, rng, host, mcu):
    dsp, ghost = Device("dsp", start=5 * S), Device("dsp")
    talk(rng, host, mcu, poisson(rng, 30, 20))
    talk(rng, host, dsp, poisson(rng, 30, 20), first=1 << 20)
    talk(rng, ghost, mcu, poisson(rng, 30, 20), first=2 << 20, latency=lambda rng: 300 * US)
    dsp.log += [(t + 5 * MS, name, key) for t, name, key in ghost.log]
    timeline = Timeline(tmp_path, [host, mcu, dsp], "--match", RULE)
    assert "false assumption" in timeline.stderr
    assert max(timeline.error("mcu"), timeline.error("dsp")) < US


@pytest.mark.slow
def test_bounds_add_up_along_a_long_chain(tmp_path, rng, host):
    chain = [host] + [Device(f"hop{n}", start=n * S, ppm=10 * n) for n in range(1, 9)]
    for n in range(8):
        talk(rng, chain[n], chain[n + 1], poisson(rng, 30, 10), first=n << 20)
    timeline = Timeline(tmp_path, chain, "--match", RULE).assert_sound()
    for n in range(1, 9):
        assert 20 * US * n < timeline.bound(f"hop{n}") < 25 * US * n


def test_bounds_widen_in_a_silence_and_past_the_ends(tmp_path, rng, host):
    mcu = Device("mcu", ppm=30, swing=3, period=100 * S)
    talk(rng, host, mcu, [*poisson(rng, 50, 10), *poisson(rng, 50, 10, begin=50)])
    for t in (5, 15, 30, 55, 70, 100):
        mcu.note(t * S, "work")

    def bounds(*options):
        timeline = Timeline(tmp_path, [host, mcu], "--match", RULE, *options).assert_sound()
        return [event["err"] for event in timeline.events["mcu"] if event["name"] == "work"]

    near, edge, middle, again, after, far = bounds()
    assert max(near, again) < edge < middle and again < after < far
    assert bounds("--max-wander=0.2")[2] < middle / 2


@pytest.mark.slow
def test_a_declared_latency_tightens_and_a_false_one_is_reported(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 30))
    true = Timeline(tmp_path, [host, mcu], "--match", RULE + " min 20us").assert_sound()
    assert true.bound("mcu") < 3 * US and not true.stderr
    false = Timeline(tmp_path, [host, mcu], "--match", RULE + " min 500us").assert_sound()
    assert "'min'" in false.stderr and false.bound("mcu") < 25 * US


@pytest.mark.slow
def test_too_much_wander_is_reported(tmp_path, rng, host):
    mcu = Device("mcu", swing=100, period=20 * S)
    talk(rng, host, mcu, poisson(rng, 100, 30))
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert "--max-wander" in timeline.stderr
    assert timeline.error("mcu") < 20 * US


@pytest.mark.parametrize("ids", [256, 2**32])
def test_a_clock_that_stops_is_not_smeared(tmp_path, rng, host, mcu, ids):
    mcu.pause = range(12 * S, 15 * S + 300 * MS)
    talk(rng, host, mcu, poisson(rng, 50, 30), ids=ids)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert "one step" in timeline.stderr
    assert timeline.error("mcu") < 2 * US
    assert timeline.bounds("mcu").count(math.inf) < 30


def test_a_reboot_after_which_the_ids_start_again(tmp_path, rng, host, mcu):
    mcu.reset = 16 * S
    talk(rng, mcu, host, poisson(rng, 50, 14))
    talk(rng, mcu, host, poisson(rng, 50, 14, begin=17))
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert timeline.error("mcu") < 2 * US and timeline.bounds("mcu")[-1] < 100 * US


def test_a_tick_that_is_longer_than_the_latency(tmp_path, rng, host, mcu):
    mcu.hz = 1000
    talk(rng, host, mcu, [t + rng.randrange(50 * MS) for t in range(S, 60 * S, 100 * MS)])
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert timeline.bound("mcu") < 1200 * US and "rejected" not in timeline.stderr


@pytest.mark.parametrize(("ppm", "ids"), [(15_000, 256), (1_000_000, 2**32)])
@pytest.mark.slow
def test_a_rate_that_is_far_from_the_stated(tmp_path, rng, host, ppm, ids):
    mcu = Device("mcu", start=9 * S, ppm=ppm)
    talk(rng, host, mcu, poisson(rng, 50, 30), ids=ids)
    timeline = Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound()
    assert timeline.error("mcu") < 2 * US
    assert timeline.report()["clocks"][1]["drift_ppm"] == pytest.approx(ppm, abs=0.2)


@pytest.mark.slow
def test_congestion_does_not_pull_the_estimate(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 20))
    jammed = poisson(rng, 50, 10, begin=21)
    queued = lambda rng: rng.randrange(2 * MS, 9 * MS)  # noqa: E731
    talk(rng, host, mcu, jammed, first=1 << 20, latency=queued, back=usual_latency)
    talk(rng, host, mcu, poisson(rng, 50, 20, begin=31), first=2 << 20)
    assert Timeline(tmp_path, [host, mcu], "--match", RULE).assert_sound().error("mcu") < 2 * US


def test_a_rule_in_the_wrong_direction_places_nothing(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 50, 10))
    timeline = Timeline(tmp_path, [host, mcu], "--match", "recv(id) -> send(id)")
    assert "all are rejected" in timeline.stderr
    assert timeline.bounds("mcu")[0] == math.inf


@pytest.mark.parametrize("within", ["", " within 2us", " within 100ns"])
def test_pulses_with_a_false_one(tmp_path, rng, host, mcu, within):
    for n in range(1, 100):
        host.note(n * S + rng.randint(-US, US), "pulse", n)
        mcu.note(n * S + rng.randint(-US, US) + (300 * MS if n == 40 else 0), "pulse", n)
    timeline = Timeline(tmp_path, [host, mcu], "--match", "pulse(id) = pulse(id)" + within)
    assert timeline.assert_sound().error("mcu") < US
    assert timeline.report()["rules"][0]["rejected_pairs"] == 1
    assert ("contradict 'within" in timeline.stderr) == ("100ns" in within)


@pytest.mark.slow
def test_the_result_is_the_same_for_any_number_of_threads(tmp_path, rng, host, mcu):
    talk(rng, host, mcu, poisson(rng, 200, 10), ids=256)
    inputs = [host.write(tmp_path), mcu.write(tmp_path), "--match=auto"]
    assert len({run("clocks", "--json", *inputs, f"--threads={n}").stdout for n in (1, 2, 5)}) == 1


class TestAuto:
    @pytest.mark.parametrize("ids", [256, 2**32])
    def test_finds_the_rule(self, tmp_path, rng, host, mcu, ids):
        talk(rng, host, mcu, poisson(rng, 50, 20), ids=ids)
        timeline = Timeline(tmp_path, [host, mcu], "--match=auto").assert_sound()
        assert f"--match '{RULE}'" in timeline.stderr
        assert timeline.error("mcu") < US

    @pytest.mark.parametrize("latency", [usual_latency, lambda rng: rng.randrange(US, 9 * US)])
    @pytest.mark.parametrize("flip", [False, True])
    @pytest.mark.slow
    def test_needs_no_telling_names(self, tmp_path, rng, host, mcu, latency, flip):
        a, b = (mcu, host) if flip else (host, mcu)
        talk(rng, a, b, poisson(rng, 50, 20), latency=latency, names="wxyz")
        timeline = Timeline(tmp_path, [host, mcu], "--match=auto").assert_sound()
        assert {rule["text"] for rule in timeline.report()["rules"]} == {
            f"{a.name}/w(id) -> {b.name}/x(id)",
            f"{b.name}/y(id) -> {a.name}/z(id)",
        }

    @pytest.mark.parametrize("periodic", [False, True])
    def test_takes_none_from_counters_that_merely_agree(self, tmp_path, rng, host, mcu, periodic):
        for device, name in [(host, "send"), (mcu, "recv"), (mcu, "send"), (host, "recv")]:
            times = range(rng.randrange(S), 20 * S, 20 * MS) if periodic else poisson(rng, 50, 20)
            for n, t in enumerate(times):
                device.note(t + rng.randrange(20 * US), name, n)
        timeline = Timeline(tmp_path, [host, mcu], "--match=auto")
        assert "found no rule" in timeline.stderr
        assert timeline.bounds("mcu")[0] == math.inf

    def test_takes_none_from_timers_that_log_their_ticks(self, tmp_path, rng, host, mcu):
        for device, name, late in [
            (host, "send", 0),
            (mcu, "recv", 50 * US),
            (mcu, "send", 90 * US),
            (host, "recv", 150 * US),
        ]:
            for tick in rng.sample(range(5000), 2000):
                device.note(tick * 4 * MS + late + rng.randrange(9 * US), name, tick)
        assert "found no rule" in Timeline(tmp_path, [host, mcu], "--match=auto").stderr

    def test_takes_no_reply_from_one_way_traffic(self, tmp_path, rng, host, mcu):
        talk(rng, host, mcu, poisson(rng, 50, 20), back=False)
        for device, name, way in ((host, "prepare", -1), (mcu, "handle", 1)):
            for t, _, key in list(device.log):
                device.note(t + way * (2 - way) * (100 * US + usual_latency(rng)), name, key)
        timeline = Timeline(tmp_path, [host, mcu], "--match=auto").assert_sound()
        assert [rule["text"] for rule in timeline.report()["rules"]] == [
            "host/send(id) -> mcu/recv(id)"
        ]


@pytest.mark.parametrize(
    ("rule", "status", "message"),
    [
        ("sned(id) -> recv(id)", 2, "The nearest are: send"),
        ("send(idd) -> recv(id)", 2, "no field 'idd'. The nearest are: id"),
        ("hots/send(id) -> recv(id)", 2, "The nearest are: host/send"),
        ("host/send(id) -> host/recv(id)", 1, "on another source"),
        ("send(serail=3, id) -> recv(id)", 2, "no field 'serail'. The nearest are: serial"),
        ("send(serial=-3, id) -> recv(id)", 2, "the values that send(serial=-3, id) asks for"),
        ("send(serial=, id) -> recv(id)", 2, "FIELD=VALUE"),
        ("tcp", 2, "inet_sock_local_out"),
        ('send(name="tx, id) -> recv(id)', 2, "quote is never closed"),
        ("send(id) recv(id)", 2, "expected EVENT(KEY) -> EVENT(KEY)"),
        ("send(id, serial) -> recv(id)", 2, "same number of keys"),
        ("send(id) -> recv(id) within 2us", 2, "min DURATION"),
        ("send(id) = recv(id) within -2us", 2, "within DURATION"),
        ("send(id) -> recv(id) min 5us max 2us", 2, "longer than 'min'"),
    ],
)
def test_a_rule_that_cannot_work_is_an_error(tmp_path, rng, host, mcu, rule, status, message):
    talk(rng, host, mcu, poisson(rng, 5, 5))
    inputs = host.write(tmp_path), mcu.write(tmp_path)
    assert message in run("print", *inputs, "--match", rule, status=status).stderr


@pytest.mark.slow
def test_a_broadcast_among_many_devices_places_each(tmp_path):
    rng = random.Random(1)
    devices = [Device(f"node{n:02}", start=n * 7 * S) for n in range(34)]
    for key, t in enumerate(poisson(rng, 10, 4)):
        for device in devices:
            device.note(t + rng.randrange(US), "pulse", key)
    timeline = Timeline(tmp_path, devices, "--match", "pulse(id) = pulse(id)")
    assert max(timeline.error(device.name) for device in devices) < 2 * US
    assert max(timeline.bound(device.name) for device in devices) < MS


@pytest.mark.parametrize("speed", [1, 2])
@pytest.mark.parametrize("seed", sweep(range(40), 4))
def test_a_burst_of_scattered_pulses_tells_no_rate(tmp_path, seed, speed):
    rng = random.Random(seed)
    host, mcu = Device("host"), Device("mcu", start=5 * S, ppm=5, gear=(range(10**6 * S), speed))
    t = S
    for key in range(6):
        for device in (host, mcu):
            device.note(t := t + rng.randrange(450 * US), "pulse", key)
    mcu.note(2000 * S, "work")
    rule = "pulse(id) = pulse(id) within 450us"
    timeline = Timeline(tmp_path, [host, mcu], "--match", rule).assert_sound()
    assert speed != 1 or timeline.bounds("mcu")[-1] < 5 * S


def test_devices_that_read_a_pulse_alike_may_still_drift(tmp_path):
    host, mcu = Device("host"), Device("mcu", start=-20 * MS, ppm=20)
    for device in (host, mcu):
        device.note(1000 * S, "pulse")
    mcu.note(1100 * S, "work")
    Timeline(tmp_path, [host, mcu], "--match", "pulse(id) = pulse(id) within 1us").assert_sound()
