"""Real PFT captures, against OpenCSD and against the listings of Arm's DS-5 debugger."""

import gzip
import re
from itertools import pairwise

import pytest
from support import CORPUS, events, needs_corpus, needs_program, opencsd, run

pytestmark = needs_corpus
CAPTURES = CORPUS / "coresight"
MORE = CORPUS / "more" / "coresight"


def of_unit(name, trace_id, detail):
    found = events(CAPTURES / name, "--detail", detail)
    return [event for event in found if event["context"]["trace_id"] == trace_id]


@needs_program("trc_pkt_lister")
@pytest.mark.parametrize(
    ("name", "trace_id", "ranges"),
    [("Snowball-head", 0x10, 507), ("TC2", 0x13, 1554), ("tc2-ptm-rstk-t32", 0x2, 53192)],
)
def test_ranges_exceptions_and_timestamps_equal_opencsd(name, trace_id, ranges):
    ours = opencsd.our_steps(CAPTURES / name)[trace_id]
    theirs = opencsd.their_steps(opencsd.listing(CAPTURES / name))[trace_id]
    if name == "Snowball-head":  # OpenCSD leaves its timestamps in Gray code.
        ours = [(e[0], e[1] ^ e[1] >> 1) if e[0] == "timestamp" else e for e in ours]
    assert ours == theirs
    assert sum(element[0] == "range" for element in ours) == ranges


@pytest.mark.parametrize(
    ("name", "trace_id", "file", "count"),
    [("TC2", 0x13, "ds5-ptmv1_0x13", 9548), ("tc2-ptm-rstk-t32", 0x2, "ds5-a15_rs", 10000)],
)
@pytest.mark.slow
def test_instructions_equal_ds5(name, trace_id, file, count):
    text = gzip.decompress((CAPTURES / name / f"{file}.txt.gz").read_bytes()).decode()
    listed = re.findall(r"S:0x(\w{8})\t(?:0x)?([0-9A-F]{4,8})\t", text)
    found = [
        e["fields"] for e in of_unit(name, trace_id, "instructions") if e["name"] == "instruction"
    ]
    assert [(f["address"], f["size"]) for f in found[:count]] == [
        (int(address, 16), len(opcode) // 2) for address, opcode in listed
    ]


def test_gray_timestamps_of_a_cortex_a9_advance_by_its_cycle_counts():
    stamps = [e for e in of_unit("Snowball-head", 0x10, "ranges") if e["name"] == "timestamp"]
    values = [stamp["fields"]["value"] for stamp in stamps]
    assert values[0] == 0x6F4E0D2FBA
    intervals = [later - earlier for earlier, later in pairwise(values)]
    assert intervals == [63464, 111269, 6330, 2399199, 24, 27, 11319, 761656]


@pytest.mark.parametrize("name", ["Snowball-head", "TC2", "tc2-ptm-rstk-t32"])
def test_real_captures_pass_check_and_match_their_images(name):
    assert "does not match" not in run("check", CAPTURES / name).stderr


def test_every_call_of_a_whole_run_returns_at_its_depth():
    stack = []
    for event in of_unit("tc2-ptm-rstk-t32", 0x2, "calls"):
        frame = event["fields"].get("address"), event["fields"]["depth"]
        if event["name"] == "call":
            assert frame[1] == len(stack)
            stack.append(frame)
        elif event["name"] == "return":
            assert stack.pop() == frame
    assert not stack


@needs_program("trc_pkt_lister")
@pytest.mark.parametrize(("name", "ranges"), [("Snowball", [683, 569]), ("trace_cov_a15", [20])])
def test_further_captures_equal_opencsd(name, ranges):
    def in_gray_code(step):
        return (step[0], step[1] ^ step[1] >> 1) if step[0] == "timestamp" else step

    ours = {unit: [*map(in_gray_code, own)] for unit, own in opencsd.our_steps(MORE / name).items()}
    assert ours == opencsd.their_steps(opencsd.listing(MORE / name))
    assert [sum(step[0] == "range" for step in ours[unit]) for unit in sorted(ours)] == ranges


def test_dump_lists_as_many_packets_as_opencsd():
    lines = run("dump", CAPTURES / "tc2-ptm-rstk-t32").stdout.splitlines()
    assert sum(bool(re.match(r" +\d+  ", line)) for line in lines) == 20072
