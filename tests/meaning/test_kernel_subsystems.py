"""The slices and counters of the kernel's subsystems, and of its function tracers."""

import pytest
from data.samples import needs_duckdb
from ftrace import texts
from ftrace.recordings import saved
from support.tables import rows

pytestmark = needs_duckdb

SLICES = """SELECT s.name, ts // 1000 % 1000 AS us, dur // 1000 AS dur, coalesce(t.name, track)
    FROM slices s LEFT JOIN threads t USING (thread_id) ORDER BY ts, depth"""
FENCE = "driver=gpu timeline=ring context=5 seqno="


def kernel_trace(folder, *texts):
    """An event each 10 µs, in the thread app."""
    lines = (f"app-7 [000] 1.{10 * n:06}: {text}\n" for n, text in enumerate(texts))
    return saved(folder, "# tracer: nop\n" + "".join(lines))


def test_work_lies_on_its_thread_and_a_timer_on_its_cpu(tmp_path):
    trace = kernel_trace(
        tmp_path,
        "workqueue_execute_start: work struct 00000000a1: function flush_work",
        "hrtimer_expire_entry: hrtimer=00000000b2 function=tick_sched_timer now=1",
        "hrtimer_expire_exit: hrtimer=00000000b2",
        "signal_deliver: sig=9 errno=0 code=0 sa_handler=0 sa_flags=0",
        "workqueue_execute_end: work struct 00000000a1: function flush_work",
    )
    assert rows(SLICES, trace) == [
        ("flush_work", 0, 40, "app"),
        ("tick_sched_timer", 10, 10, "CPU 0 interrupts"),
        ("signal_deliver", 30, 0, "app"),
    ]


def test_wake_locks_overlap_and_a_suspend_ends_by_its_field(tmp_path):
    trace = kernel_trace(
        tmp_path,
        "wakeup_source_activate: name=radio state=1",
        "wakeup_source_activate: name=alarm state=1",
        "wakeup_source_deactivate: name=radio state=1",
        "suspend_resume: action=freeze val=3 start=1",
        "wakeup_source_deactivate: name=alarm state=1",
        "suspend_resume: action=freeze val=3 start=0",
    )
    assert rows(SLICES, trace) == [
        ("Wakelock(radio)", 0, 20, "Wakelock(radio)"),
        ("Wakelock(alarm)", 10, 30, "Wakelock(alarm)"),
        ("freeze(3)", 30, 20, "Suspend/Resume Latency"),
    ]


def test_a_fence_begins_when_the_one_before_it_is_signalled(tmp_path):
    steps = [("emit", 2), ("emit", 3), ("signaled", 1), ("signaled", 2), ("signaled", 3)]
    trace = kernel_trace(tmp_path, *(f"dma_fence_{step}: {FENCE}{n}" for step, n in steps))
    assert rows(SLICES, trace) == [
        ("fence", 0, 30, "fence-ring-5"),
        ("fence", 30, 10, "fence-ring-5"),
    ]


@pytest.mark.parametrize(
    ("text", "counters"),
    [
        ("clock_set_rate: bus state=400 cpu_id=0", [("bus Frequency", 400, None)]),
        ("kgsl_gpu_frequency: gpu_freq=585000 gpu_id=0", [("gpufreq", 585e6, None)]),
        (
            "cpu_frequency_limits: min=300 max=900 cpu_id=2",
            [("Cpu 2 Max Freq Limit", 900, 2), ("Cpu 2 Min Freq Limit", 300, 2)],
        ),
        (
            "thermal_temperature: thermal_zone=skin id=1 temp_prev=0 temp=-5000",
            [("skin Temperature", -5000, None)],
        ),
    ],
)
def test_a_counter_has_perfettos_name_and_unit(tmp_path, text, counters):
    sql = "SELECT name, value, cpu FROM counters ORDER BY name"
    assert rows(sql, kernel_trace(tmp_path, text)) == counters


def test_kernel_functions_nest_on_their_thread_across_a_switch(tmp_path):
    sql = """SELECT tid, s.name, dur, depth FROM slices s JOIN threads USING (thread_id)
        WHERE dur >= 1000 ORDER BY ts"""
    assert rows(sql, saved(tmp_path, texts.GRAPH)) == [
        (10, "vfs_read", 40_000, 0),
        (10, "schedule", 30_000, 2),  # Inside a marker.
        (11, "kfree", 2250, 0),
    ]
