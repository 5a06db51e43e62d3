"""VCD, sigrok and Saleae files as changes, counters and slices."""

import json
import struct
import subprocess

import pytest
from logic.recordings import PINS, saved, session
from output.viewer import ask
from support import events, needs_corpus, needs_perfetto_sql, needs_program, run
from support.manifests import assert_as_listed, manifest


def changes(*arguments):
    return [(event["ts"], event["name"], event["fields"]["value"]) for event in events(*arguments)]


def large_if(row):
    marks = [pytest.mark.release_only] * row["path"].name.startswith("dcf77")
    return pytest.param(row, id=row["path"].name, marks=marks)


@needs_corpus
@pytest.mark.parametrize("row", [large_if(row) for row in manifest("logic")])
def test_the_corpus_has_its_counts_and_times(row):
    assert_as_listed(row, "logic")


def test_a_dump_with_every_kind_of_variable(tmp_path):
    text = f"""$timescale\r\n 10ns\r\n$end $scope module top $end
        $var wire 1 ! clk $end $var wire 4 #1 bus [3:0] $end $var real 64 r volts $end
        $scope module core $end $var wire 1 ! clk_in $end $var reg 2 b bus[1:0] $end $upscope $end
        $var wire 70 wide wide $end $var event 1 e irq $end $var string 1 s state $end
        $var wire 1 $ d [3] $end $upscope $end $enddefinitions $end
        $dumpvars 0! bx1 #1 r1.5 r $end
        #2 0! b101 #1 b10 b $comment #9 1! $end 1e
        #3 1 ! b0101 #1 b1{"0" * 69} wide 1e sIDLE s Z$"""
    found = events(saved(tmp_path, text))
    assert [(event["ts"], event["name"], *event["fields"].values()) for event in found] == [
        (0, "clk", 0),
        (0, "top.bus", None, "x1"),
        (0, "volts", 1.5),
        (20, "top.bus", 5),
        (20, "top.core.bus", 2),
        (20, "irq", 1),
        (30, "clk", 1),
        (30, "wide", "1" + "0" * 69),
        (30, "irq", 1),
        (30, "state", "IDLE"),
        (30, "d[3]", None, "z"),
    ]
    assert "top.clk = top.core.clk_in" in run("dump", tmp_path / "la").stdout


def test_order_survives_below_a_nanosecond(tmp_path):
    path = saved(tmp_path, PINS.replace("1 us", "1 fs") + "#1 1# #2 1! #3 0# #1999999 0!\n")
    assert changes(path) == [(0, "D1", 1), (0, "D0", 1), (0, "D1", 0), (1, "D0", 0)]


def test_a_word_may_lie_across_two_reads(tmp_path):
    body = "".join(f"#{n}\n{n % 2}!\n" for n in range(10**6, 10**6 + 50_000))
    summary = json.loads(run("info", "--json", saved(tmp_path, PINS + body)).stdout)
    assert (summary["events"], summary["end"]) == (50_000, 1_049_999_000)


@pytest.mark.parametrize("end", ["#1", "b10", "1"])
def test_a_cut_dump_keeps_its_changes(tmp_path, end):
    path = saved(tmp_path, PINS + "#10 1! #20 0! " + end)
    assert changes(path) == [(10_000, "D0", 1), (20_000, "D0", 0)]
    assert "breaks off" in run("check", path, status=1).stderr


def test_changes_at_a_time_out_of_order_have_no_bound(tmp_path):
    path = saved(tmp_path, PINS + "#10 1! #5 0! #20 1!\n")
    assert [(e["ts"], e["err"]) for e in events(path)] == [(10_000, 0), (10_000, None), (20_000, 0)]
    assert "out of order" in run("check", path, status=1).stderr


def test_a_session_with_wide_samples_parts_out_of_order_and_a_voltage(tmp_path):
    samples = struct.pack("<6H", 0, 2, 0x200, 0x200, 0x201, 1)
    members = {"logic-1-2": samples[5:], "logic-1-1": samples[:5]}
    members["analog-1-11-1"] = struct.pack("<3f", 0.5, 0.5, -2)
    data = session(members, unitsize=2, samplerate="2.5 kHz", probe1="a", probe10="b", analog11="v")
    saved(tmp_path, "A folder with other files keeps it packed, too.\n", "notes.txt")
    saved(tmp_path, data)
    assert [(ts // 400_000, *rest) for ts, *rest in changes(tmp_path)] == [
        (0, "a", 0),
        (0, "b", 0),
        (0, "v", 0.5),
        (2, "b", 1),
        (2, "v", -2),
        (4, "a", 1),
        (5, "b", 0),
    ]


@needs_program("sigrok-cli")
@pytest.mark.parametrize(
    "output",
    ["csv", "csv:time=true", "csv:time=true:dedup=true:label=channel", "csv:label=off", "vcd"],
)
def test_sigroks_exports_agree_with_its_session(tmp_path, output):
    """At 24 MHz its CSV counts 41 ns to a sample, where 41.67 is right."""
    samples = bytes(n // 70 % 2 | n // 110 % 2 << 1 for n in range(2000))
    path = saved(tmp_path, session({"logic-1-1": samples}, samplerate="24 MHz", **{
        "total probes": 2, "probe1": "clk", "probe2": "data in"}), "la.sr")  # fmt: skip
    export = subprocess.run(
        ["sigrok-cli", "-i", path, "-O", output], capture_output=True, check=True
    )
    theirs, ours = changes(saved(tmp_path, export.stdout)), changes(path)
    assert len(ours) > 40
    assert [change[1:] for change in theirs] == [change[1:] for change in ours]
    assert all(abs(a[0] - b[0]) <= 1 for a, b in zip(theirs, ours, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "Time [s],a,b\n-0.000001000,0,1\n0.000002500,1,1\n",
        "Time[s], a, b\r\n-0.000001000000000, 0, 1\r\n0.000002500000000, 1, 1",
        '\ufeffBench 3;;\n\n"TIME [S]";"a";"b";\n-1E-06;0;1;\n;;\n2,5E-06;1;1;\n',
        "Time[s], a, Time[s], b\n-0.000001, 0, -0.000001, 1\n0.0000025, 1, , \n",
    ],
)
def test_saleae_tables_as_they_are_saved(tmp_path, text):
    assert changes(saved(tmp_path, text)) == [(-1000, "a", 0), (-1000, "b", 1), (2500, "a", 1)]


def test_a_table_of_sample_numbers_needs_its_rate(tmp_path):
    path = saved(tmp_path, "Sample, Data[Hex]\n10, 1F\n30, 10\n")
    assert "--frequency" in run("check", path).stderr
    assert changes(path, "--frequency", "la=1MHz") == [(10_000, "Data", 31), (30_000, "Data", 16)]


def test_a_date_that_can_be_read_in_two_ways_is_refused(tmp_path):
    path = saved(tmp_path, "Time [s],a\n01/02/2026 10:00:00,1\n")
    assert '"01/02/2026 10:00:00"' in run("check", path, status=1).stderr


def test_a_table_of_measurements_in_a_folder_is_no_source(tmp_path):
    saved(tmp_path, PINS + "#1 1!\n")
    saved(tmp_path, "Time [s],latency\n1,17.5\n2,18.5\n3,16\n", "results.csv")
    assert len(json.loads(run("info", "--json", tmp_path).stdout)["sources"]) == 1


@pytest.fixture
def levels(tmp_path):
    saved(tmp_path, PINS + "#0 0! 1# #10 1! #20 0# #30 0! #40 x# #50 1! #60 0!\n")
    tables = '[[level]]\nsignal = "D0"\n[[level]]\nsignal = "D1"\nactive = "low"\nname = "select"\n'
    return saved(tmp_path, 'version = 1\n[[input]]\npath = "la"\n' + tables, "rig.toml")


@needs_perfetto_sql
@pytest.mark.release_only
def test_signals_are_counters_and_levels_are_slices_in_perfetto(levels, tmp_path):
    run("merge", levels, "--begin", 15_000, "-o", tmp_path / "out.pftrace")
    counters, slices = ask(
        tmp_path / "out.pftrace",
        "select ts, value from counter join counter_track t on t.id = track_id where name = 'D0'",
        "select name, ts, dur from slice where dur != 0 order by ts",
    )
    assert [(row["ts"] // 1000, row["value"]) for row in counters] == [
        (15, 1),
        (30, 0),
        (50, 1),
        (60, 0),
    ]
    found = [(row["name"], row["ts"] // 1000, row["dur"] // 1000) for row in slices]
    assert found == [("D0", 15, 15), ("select", 20, 20), ("D0", 50, 10)]


def test_a_level_is_high_or_low_and_of_a_signal_that_exists(levels, tmp_path):
    text = levels.read_text()
    levels.write_text(text.replace('"low"', '"up"'))
    assert 'line 8: expected "high" or "low"' in run("check", levels, status=2).stderr
    levels.write_text(text.replace('"D0"', '"D9"'))
    assert "signal 'D9'" in run("merge", levels, "-o", tmp_path / "out.pftrace").stderr
