"""Real traces of the corpus in Perfetto, against what babeltrace2 prints of them."""

import re
import subprocess
from collections import Counter, defaultdict

import pytest
from output.viewer import SCHED, ask, assert_is_cut_of, loads_traces, pick, view
from support import CORPUS, needs_corpus, needs_program
from support.perfetto import merged

pytestmark = [*loads_traces, needs_corpus, needs_program("babeltrace2")]

VALID = CORPUS / "ctf" / "valid"
KERNEL = VALID / "tc-kernel-many-threads"
LINE = re.compile(r"\[(\d+)\.(\d+)\] (?:\S+ )?(\S+): (.*)")


def peer_events(trace):
    """(time, name, the text of the fields)"""
    command = ["babeltrace2", "--clock-seconds", "--no-delta", trace]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [(int(s + ns), name, rest) for s, ns, name, rest in LINE.findall(text)]


def number(text, field):
    return int(re.search(rf"\b{field} = (-?\w+)", text)[1], 0)


def test_kernel_switches_and_system_calls(tmp_path):
    sched, calls = ask(
        merged(tmp_path, KERNEL),
        SCHED,
        """select tid, s.name, ts, dur from slice s join thread_track t on t.id = track_id
            join thread using (utid) where s.name glob 'sys_*' and dur != -1""",
    )
    events = peer_events(KERNEL)
    switches, running = [], {}
    for time, name, text in reversed(events):
        if name == "sched_switch":
            switches.append((time, number(text, "cpu_id"), number(text, "next_tid")))
            running[number(text, "cpu_id")] = number(text, "prev_tid")
    entered, expected = {}, []
    for time, name, text in events:
        cpu = number(text, "cpu_id")
        if name == "sched_switch":
            running[cpu] = number(text, "next_tid")
        elif name.startswith("syscall_entry_"):
            entered[running[cpu]] = (name.replace("syscall_entry_", "sys_"), time)
        elif name.startswith("syscall_exit_") and running[cpu] in entered:
            call, begin = entered.pop(running[cpu])
            expected.append((running[cpu], call, begin, time - begin))
    assert len(switches) == 28_325 and len(expected) > 60_000
    assert sorted(pick(sched, "ts", "cpu", "tid")) == sorted(switches)
    assert sorted(pick(calls, "tid", "name", "ts", "dur")) == sorted(expected)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """Their clocks are unrelated, so only durations can be compared."""
    inputs = [f"ros={VALID}/tc-ros2", f"cyg={VALID}/tc-ust-cyg-profile"]
    trace = merged(tmp_path_factory.mktemp("three"), VALID / "zephyr-threads-2", *inputs)
    functions, sched, callbacks = ask(
        trace,
        "select name, dur, depth from slice where category = 'cyg' and name glob '0x*' order by ts",
        SCHED,
        """select name, dur, extract_arg(arg_set_id, 'debug.node') as node from slice
            where category = 'ros' and name not glob 'ros2:*' and dur != 0
            and extract_arg(arg_set_id, 'debug.callback') is not null""",
    )
    return {"functions": functions, "sched": sched, "callbacks": callbacks}


def test_functions_nest(three):
    stack, expected = [], []
    for time, name, text in peer_events(VALID / "tc-ust-cyg-profile"):
        if name.endswith("func_entry"):
            expected.append([hex(number(text, "addr")), -1, len(stack)])
            stack.append((expected[-1], time))
        else:
            call, begin = stack.pop()
            call[1] = time - begin
    assert max(depth for _, _, depth in expected) >= 3
    assert pick(three["functions"], "name", "dur", "depth") == list(map(tuple, expected))


def test_zephyr_threads_have_names(three):
    expected = [
        (time, re.search('name = "(.*)"', text)[1])
        for time, name, text in peer_events(VALID / "zephyr-threads-2")
        if name == "thread_switched_in" and 'name = "idle"' not in text
    ]
    assert {"thread_a", "thread_b"} <= {name for _, name in expected}
    assert pick((row for row in three["sched"] if row["tid"] != 0), "ts", "name") == expected


def test_ros_callbacks_have_names(three):
    symbols, begins, expected = {}, defaultdict(list), Counter()
    for time, name, text in peer_events(VALID / "tc-ros2"):
        if "callback = " not in text:
            continue
        callback = number(text, "vpid"), number(text, "callback")
        if name == "ros2:rclcpp_callback_register":
            symbols[callback] = re.search('symbol = "(.*)"', text)[1]
        elif name == "ros2:callback_start":
            begins[callback].append(time)
        elif name == "ros2:callback_end":
            expected[symbols[callback], time - begins[callback].pop()] += 1
    assert expected.total() == 6065
    assert Counter(pick(three["callbacks"], "name", "dur")) == expected
    assert None not in pick(three["callbacks"], "node")


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["tc-kernel-many-threads", "tc-ros2", "zephyr-threads-2"])
def test_a_tenth_from_the_middle(tmp_path, name):
    whole = view(merged(tmp_path, VALID / name), with_args=False)
    times = pick(whole.slices, "ts")
    begin, end = (times[len(times) * share // 100] + 1 for share in (45, 55))
    cut = view(merged(tmp_path, VALID / name, "--begin", begin, "--end", end), with_args=False)
    for trace in (cut, whole):  # These calls never end, but their threads may be gone by the cut.
        trace.slices = [row for row in trace.slices if "sys_exit" not in row["name"]]
    assert_is_cut_of(cut, whole, begin, end)


@pytest.mark.exhaustive
@pytest.mark.parametrize("pattern", ["tc-kernel-[af]*", "tc-[dmu]*", "bt-*", "[lpz]*", "barectf-*"])
def test_every_real_trace_loads_without_errors(tmp_path, pattern):
    traces = sorted(VALID.glob(pattern))
    [[shown]] = ask(merged(tmp_path, *traces), "select count(*) as count from slice")
    assert shown["count"] >= len(traces)
