"""Measures tracebraid beside its peers, in one run, and prints a Markdown table."""

from __future__ import annotations

import argparse
import math
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import answer_rows
import clock_rows
import data_rows
import inputs
import perf_rows
import tracer_rows
import wire_rows
from answers import digest_of, last_number, require_equal, sum_of_lines, total_of
from inputs import BUILD, PROGRAM
from measure import Command, Cost, best, measure_in_turn, run_once
from rows import REPEATS, MemoryRow, Row, by_cpu, by_wall, check_beside, cost

EVENTS = 5_000_000
NO_INDEX = "TRACEBRAID_CACHE_LIMIT"  # Set to 0, so that each run is a first one.
AS_BABELTRACE = ("print", "--format", "babeltrace")


def ctf_rows() -> Iterator[Row]:
    trace = inputs.lttng(EVENTS)
    require_equal(total_of(trace, "events"), EVENTS, trace)
    dummy = "`babeltrace2 -o dummy`"
    ours, decode = check_beside(trace, "babeltrace2", trace, "-o", "dummy")
    yield by_cpu("`check --threads 1`, LTTng", dummy, ours, decode, 35)
    output = inputs.WORK / "merged.pftrace"
    command = (PROGRAM, "merge", trace, "-o", output)
    run_once(command)
    require_equal(total_of(output, "events"), EVENTS, output)
    merge = cost_of_writing(command, output)
    yield by_wall("`merge` to Perfetto, LTTng", dummy, merge, decode, 12)
    yield text_row("LTTng", trace, 30)
    yield text_row(
        "tc-kernel-many-threads", inputs.shared("corpus/ctf/valid/tc-kernel-many-threads"), 12
    )


def cost_of_writing(command: Command, output: Path) -> Cost:
    costs = []
    for _ in range(3):
        output.unlink(missing_ok=True)  # To replace a large file takes time that is not ours.
        costs.append(run_once(command))
    output.unlink(missing_ok=True)
    return best(costs)


def text_row(name: str, trace: Path, target: float) -> Row:
    commands = [(PROGRAM, *AS_BABELTRACE, trace), ("babeltrace2", trace)]
    ours_printed, theirs_printed = (sum_of_lines(*command, "--no-delta") for command in commands)
    require_equal(ours_printed, theirs_printed, trace)
    ours, theirs = measure_in_turn(commands, REPEATS)
    return by_wall(f"`print --format babeltrace`, {name}", "`babeltrace2`", ours, theirs, target)


def coresight_rows() -> Iterator[Row]:
    peer = BUILD / "bench" / "opencsd_count"
    for protocol, target in [("PFT", 60), ("ETMv4", 30)]:
        walk = inputs.coresight_walk(protocol, 5_000_000)
        for name, trace in [(protocol, LARGE_INPUTS[protocol](1)), (f"{protocol} walk", walk)]:
            require_equal(total_of(trace, "instructions"), last_number(peer, trace), trace)
            ours, theirs = check_beside(trace, peer, trace)
            work = f"`check --threads 1`, {name}"
            yield by_cpu(work, "libopencsd, counting", ours, theirs, target)


def perfetto_rows() -> Iterator[Row]:
    peer = inputs.ROOT / "tools/perfetto-sql"
    counts = {
        "Android": ("events", "ftrace_event", "name IN ('print', 'cpu_idle', 'rss_stat')"),
        "Chromium": ("slices", "slice", "dur > 0"),
    }
    for name, (our_table, their_table, condition) in counts.items():
        trace = LARGE_INPUTS[name](1)
        count = f"SELECT count(*) FROM {{}} WHERE {condition}"
        found = last_number(PROGRAM, "query", "--format=csv", count.format(our_table), trace)
        require_equal(found, last_number(peer, trace, count.format(their_table)), trace)
        ours, theirs = check_beside(trace, peer, trace, "select 1")
        yield by_cpu(f"`check --threads 1`, {name}", "trace processor, loading", ours, theirs, 35)

    trace = LARGE_INPUTS["Android"](1)
    busiest = "SELECT sum(dur) AS cpu FROM sched WHERE dur > 0 {} ORDER BY cpu DESC LIMIT 1"
    commands = [
        (PROGRAM, "query", "--format=csv", busiest.format("GROUP BY thread_id"), trace),
        (peer, trace, busiest.format("AND utid != 0 GROUP BY utid")),
    ]
    require_equal(last_number(*commands[0]), last_number(*commands[1]), trace)
    ours, theirs = measure_in_turn(commands, REPEATS)
    row = by_wall("`query`, CPU time by thread, Android", "trace processor", ours, theirs, 10)
    yield replace(row, memory_limit_mib=theirs.peak_mib / 10)


def thread_rows() -> Iterator[Row]:
    for name, make in LARGE_INPUTS.items():
        commands = [(PROGRAM, "print", "--threads", count, make(1)) for count in (2, 1)]
        two, one = measure_in_turn(commands, REPEATS)
        yield by_wall(f"`print --threads 2`, {name}", "one thread", two, one, 1.7)


def window_rows() -> Iterator[Row]:
    """The full run has no index. The window has the one that the same window has left."""
    output = inputs.WORK / "window.pftrace"
    works = {
        "`print`": ("print",),
        "`merge`": ("merge", "-o", output),
        "`slices`": ("query", "SELECT count(*), sum(dur) FROM slices"),
    }
    for name, times in [("LTTng", 4), ("Android", 1), ("PFT", 1)]:
        trace = LARGE_INPUTS[name](times)
        start, length = inputs.start_and_length(trace)
        middle = start + length // 2
        window = ("--begin", middle, "--end", middle + length // 100)
        for work, words in works.items():
            with tempfile.TemporaryDirectory() as cache:
                indexed = ("env", "-u", NO_INDEX, f"XDG_CACHE_HOME={cache}", PROGRAM)
                commands = [(*indexed, *words, trace, *window), (PROGRAM, *words, trace)]
                run_once(commands[0])
                plain = digest_of(PROGRAM, *words, trace, *window, output=output)
                require_equal(digest_of(*commands[0], output=output), plain, trace)
                part, whole = (cost_of_writing(command, output) for command in commands)
            yield by_wall(f"{work} of a 1% window, {name}", "the full run", part, whole, 30)


def scale_rows() -> Iterator[Row]:
    peer = "11 times that at 1 x"
    makers = {name: LARGE_INPUTS[name] for name in ("LTTng", "PFT", "ETMv4")}
    for name in ("Android", "Chromium"):
        makers[f"{name} in a row"] = partial(inputs.perfetto_in_a_row, name.lower())
        makers[f"{name} at once"] = LARGE_INPUTS[name]
    for name, make in makers.items():
        commands = [(PROGRAM, "print", "--threads", 2, make(times)) for times in (10, 1)]
        large, small = measure_in_turn(commands, REPEATS, seconds=60)
        yield Row(
            f"`print`, 10 x {name}, wall", peer, large.wall, 11 * small.wall, 1, large.peak_mib
        )


def table_rows() -> Iterator[Row | MemoryRow]:
    if not (BUILD / "libduckdb.so").exists():
        raise inputs.MissingInputError("DuckDB is absent")
    for columns, sql in data_rows.GROUP_BYS.items():
        ours = cost(PROGRAM, "query", sql, inputs.lttng(10 * EVENTS))
        yield MemoryRow(f"`query`, `GROUP BY` {columns}, 10 x LTTng, wall", ours, 512)
    trace = inputs.lttng(1_000_000)
    loads = {way: data_rows.pandas_load(BUILD, trace, way) for way in ("events", "typed")}
    theirs = data_rows.bt2_load(trace)
    for way, ours in loads.items():
        work = f"1,000,000 LTTng events into pandas, {way}, wall"
        # A data frame holds every event, so there is no bound on its memory.
        yield Row(work, "`bt2` in Python", ours.wall, theirs.wall, 50, ours.peak_mib, math.inf)


LARGE_INPUTS: dict[str, Callable[[int], Path]] = {
    "LTTng": lambda times: inputs.lttng(times * EVENTS),
    "PFT": lambda times: inputs.coresight("tc2-ptm-rstk-t32", times * 400),
    "ETMv4": lambda times: inputs.coresight("bugfix-exact-match", times * 16),
    "Android": partial(inputs.perfetto, "android"),
    "Chromium": partial(inputs.perfetto, "chromium"),
}

GROUPS: dict[str, Callable[[], Iterator[Row | MemoryRow]]] = {
    "ctf": ctf_rows,
    "coresight": coresight_rows,
    "perfetto": perfetto_rows,
    "json": tracer_rows.json_rows,
    "ftrace": tracer_rows.ftrace_rows,
    "perf": perf_rows.perf_rows,
    "answers": answer_rows.answer_rows,
    "pcap": wire_rows.capture_rows,
    "logic": wire_rows.logic_rows,
    "log": wire_rows.log_rows,
    "clocks": clock_rows.clock_rows,
    "threads": thread_rows,
    "window": window_rows,
    "scale": scale_rows,
    "tables": table_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    groups = parser.parse_args().groups or list(GROUPS)
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    os.environ[NO_INDEX] = "0"
    print("| Work | Peer | Ours (s) | Peer (s) | Ratio | Target | Our peak (MiB) |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for group in groups:
        try:
            for row in GROUPS[group]():
                print(row, flush=True)
        except inputs.MissingInputError as missing:
            print(f"| the rest of {group} | skipped: {missing} | | | | | |")


if __name__ == "__main__":
    main()
