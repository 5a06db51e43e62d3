"""A window keeps what its samples need from earlier packets, and times inside them move too."""

import pytest
from support import needs_perfetto_sql, run
from support.perfetto import (
    CLEARED,
    ERROR_STATS,
    NEEDS_STATE,
    merged,
    packed,
    packet,
    parse,
    perfetto_sql,
    saved,
    track_event,
)

STEP = 1_000_000
FIRST, LAST = 5 * STEP - 100, 7 * STEP + 100


def poll(number):
    """Only the first has names and base values, and a process whose figures then stay the same."""
    first = {"flags": CLEARED if number == 1 else NEEDS_STATE, "ts": number * STEP}
    only_first = lambda value: value if number == 1 else None  # noqa: E731
    locks = {1: only_first({1: 1, 2: "radio", 3: 1}), 2: packed([1]), 3: packed([number])}
    by_uid = {1: only_first(2), 2: packed([1000]), 3: packed([number, 10])}
    states = {1: only_first({1: 0, 2: 0, 3: "wifi", 4: "on"}), 2: {1: 0, 2: 0, 3: number}}
    gpu = {1: only_first({1: {1: 1, 2: "load"}}), 2: {1: 1, 2: 5}}
    processes = [{1: 10, 3: number}, *([{1: 20, 7: 64}] if number == 1 else [])]
    ts = number * STEP
    return [
        packet({115: locks}, sequence=2, **first),
        packet({119: by_uid}, sequence=3, **first),
        packet({91: states}, ts=ts),
        *([packet({77: {1: {1: {1: 0, 2: 0, 3: "OTHER", 4: "gps"}}}}, ts=ts)] * (number == 1)),
        packet({77: {2: 0, 3: number}}, ts=ts),
        packet({52: gpu}, ts=ts),
        packet({9: {1: processes}}, ts=ts),
    ]


def lasting():
    """Slices that begin before the window or in a packet that does."""
    info = {42: [{1: 1, 2: "over"}, {1: 2, 2: "gone"}, {1: 3, 2: "inside"}]}
    edges = [(1, 0, 1), (2, 1, 1), (2, 2, 0), (3, 5, 1), (3, 6, 0), (1, 8, 0)]
    locks = {1: packed(e[0] for e in edges), 2: packed(e[1] * STEP << 1 | e[2] for e in edges)}
    stages = {7: {2: {1: "queue"}, 3: {1: "draw"}}}
    network = {2: {1: 1, 2: "wlan0"}, 3: packed([0, 5 * STEP]), 4: packed([60, 70])}
    return [
        packet({12: info, 116: locks}, ts=STEP, sequence=4, flags=CLEARED),
        packet({53: stages}, ts=STEP),
        packet({53: {1: 1, 2: 4 * STEP, 3: 0, 4: 0}}, ts=2 * STEP),
        packet({92: network}, ts=STEP),
        packet({71: {1: 0, 2: 0, 3: 4096}}, ts=STEP),
        packet({118: {1: 0, 2: 1_000_000}}, ts=STEP),
    ]


def payloads(trace, kind):
    packets = [dict(parse(body)) for _, body in parse(trace.read_bytes())]
    return [(fields.get(8), parse(fields[kind])) for fields in packets if kind in fields]


@pytest.fixture
def trace(tmp_path):
    return saved(tmp_path, *lasting(), *(p for number in range(1, 10) for p in poll(number)))


@needs_perfetto_sql
@pytest.mark.release_only
def test_the_trace_processor_finds_in_the_window_what_it_finds_in_the_whole(tmp_path, trace):
    queries = [
        ERROR_STATS,
        f"""select name, ts, value from counter join track on track.id = track_id
            where ts between {FIRST} and {LAST} and name != 'load' order by 1, 2, 3""",
        f"""select name, max(ts) > 0 as known, value from counter join track on track.id = track_id
            where ts <= {FIRST + STEP} group by track_id order by 1, 3""",
        f"""select name, max(ts, {FIRST}) as first, min(ts + dur, {LAST}) as last from slice
            where ts <= {LAST} and ts + dur >= {FIRST} order by 1""",
    ]
    whole = perfetto_sql(trace, *queries)
    assert [len(rows) > 0 for rows in whole] == [False, True, True, True]
    assert {row["name"] for row in whole[2]} >= {"radio", "gps", "load", "mem.swap", "cpufreq"}
    assert len(whole[3]) == 4
    assert perfetto_sql(merged(tmp_path, trace, "--begin", FIRST, "--end", LAST), *queries) == whole


def test_steps_are_kept_from_the_last_clearing_on(tmp_path):
    steps = [
        packet({115: {3: packed([ts])}}, ts=ts, flags=CLEARED if ts in (10, 30) else NEEDS_STATE)
        for ts in range(10, 70, 10)
    ]
    output = merged(tmp_path, saved(tmp_path, *steps), "--begin", 45, "--end", 55)
    assert [(ts, body[0][1][0]) for ts, body in payloads(output, 115)] == [
        (43, 30),
        (44, 40),
        (50, 50),
    ]


def test_in_a_trace_without_events_a_relative_time_counts_from_the_first_sample(tmp_path):
    polls = [packet({7: {4: ts}}, ts=ts) for ts in range(1000, 1050, 10)]
    output = merged(tmp_path, saved(tmp_path, *polls), "--begin", "+15ns", "--end", "+30ns")
    assert [ts for ts, _ in payloads(output, 7)] == [1020, 1030]


@pytest.mark.parametrize("kind", [84, 110])
def test_items_are_cut_by_their_own_times(tmp_path, kind):
    late = packet({kind: {1: [b"a", b"b", b"c"], 2: [10, 50, 90]}}, ts=100)
    output = merged(tmp_path, saved(tmp_path, late), "--begin", 40, "--end", 60)
    assert payloads(output, kind) == [(60, [(1, b"b"), (2, 50)])]


@pytest.mark.parametrize(
    "path", [(80, 6), (80, 14, 3), (94, 1), (96, 4), (112, 5, 3, 2), (131, 10)]
)
def test_times_inside_move_with_their_source(tmp_path, path):
    body = 5000
    for number in reversed(path):
        body = {number: body}
    inputs = [saved(tmp_path, track_event(1, "e")), saved(tmp_path, packet(body, ts=9), name="b")]
    [(_, fields)] = payloads(merged(tmp_path, *inputs, "--offset", "b=+1us"), path[0])
    for number in path[1:-1]:
        fields = parse(dict(fields)[number])
    assert fields == [(path[-1], 6000)]


@pytest.mark.parametrize(
    ("options", "severity", "says_dropped"),
    [
        ([], "note", False),
        (["--offset", "b=+1s"], "warning", False),
        (["--end", 5], "warning", True),
    ],
)
def test_an_unknown_kind_is_named_when_it_is_cut_or_moved(
    tmp_path, options, severity, says_dropped
):
    unknown = saved(tmp_path, track_event(1, "e"), packet({1500: b"x"}, ts=9), name="b")
    inputs = [saved(tmp_path, track_event(1, "e")), unknown] if "--offset" in options else [unknown]
    problems = run("merge", *inputs, *options, "-o", tmp_path / "out.pftrace").stderr
    [line] = [line for line in problems.splitlines() if "field_1500" in line]
    assert line.startswith(f"tracebraid: {severity}:")
    assert ("are dropped" in line) == says_dropped
