"""Every capture gives the ranges, exceptions and timestamps of OpenCSD 1.8.

Where Debian's 1.3.3 differs from 1.8, the capture has the newer listing beside it.
"""

import configparser
import re
from collections import Counter, defaultdict
from itertools import groupby

import pytest
from support import CORPUS, events, needs_corpus, needs_program, opencsd, run, sweep

pytestmark = [needs_corpus, needs_program("trc_pkt_lister")]

CAPTURES = CORPUS / "coresight"
MORE = CORPUS / "more" / "coresight"
INSTRUCTION_TRACES = [
    "001-ack_test", "TC2", "a57_single_step", "armv8_1m_branches", "ete-ite-instr", "ete-wfet",
    "ete_spec_1", "ete_spec_3", "feat_cmpbr", "juno-ret-stck", "juno_r1_1", "maxspec0_commopt1",
    "maxspec78_commopt0", "mps2-m4", "pauth_lr", "q_elem", "src_addr", "tme_simple",
    "trace_file_cid_vmid", "ts_marker",
]  # fmt: skip


def buffers_of(folder):
    trace = configparser.ConfigParser(strict=False)
    trace.read(folder / "trace.ini")
    sections = filter(None, map(str.strip, trace["trace_buffers"]["buffers"].split(",")))
    return [trace[section]["name"] for section in sections]


def our_streams(folder):
    streams = defaultdict(list)
    for event in events("--detail", "ranges", folder):
        if step := opencsd.step_of(event):
            streams[event["context"]["trace_id"], event["stream"]].append(step)
    return sorted((trace_id, steps) for (trace_id, _), steps in streams.items())


def their_streams(folder):
    listings = [opencsd.listing(folder, buffer) for buffer in buffers_of(folder)]
    return sorted(item for text in listings for item in opencsd.their_steps(text).items())


def folder_of(name):
    return MORE / name if (MORE / name).is_dir() else CAPTURES / name


@pytest.mark.parametrize(
    "name",
    [
        *INSTRUCTION_TRACES,
        *("pauth_lr_Rm", "ts_bit64_set"),
        pytest.param("texit-poe2", marks=pytest.mark.release_only),
        *sweep(["bugfix-exact-match", "csal-juno", "tme_test"], 0),
    ],
)
def test_instruction_trace_equals_opencsd(name):
    ours, theirs = our_streams(folder_of(name)), their_streams(folder_of(name))
    assert theirs
    assert [trace_id for trace_id, _ in ours] == [trace_id for trace_id, _ in theirs]
    for (_, our_steps), (_, their_steps) in zip(ours, theirs, strict=True):
        assert our_steps == their_steps


@pytest.mark.parametrize(
    ("name", "invented", "what"),
    [("ete_ip", 9131, "indirect branch's target"), ("ete_spec_2", 1, "exception's handler")],
)
def test_no_range_is_invented_where_the_trace_gives_no_address(name, invented, what):
    [(_, ours)], [(_, theirs)] = our_streams(MORE / name), their_streams(MORE / name)
    assert not Counter(ours) - Counter(theirs)
    assert sum(step[3] for step in (Counter(theirs) - Counter(ours)).elements()) == invented
    warnings = run("check", MORE / name).stderr
    assert "--image" not in warnings and "does not match" not in warnings
    assert f"the trace lacks the address of an {what}" in warnings


@pytest.mark.release_only
def test_the_long_capture_has_the_totals_of_opencsd():
    assert "7581461 instructions" in run("check", CAPTURES / "bugfix-exact-match").stdout


ADDRESS = re.compile(r"\tI_(?:ADDR|SRC_ADDR|SCR_ADDR|Q)\w* :.*Addr=(0x\w+)")
ATOMS = re.compile(r"\tI_ATOM_F\d :.*; ([EN]+)")


@pytest.mark.parametrize("name", ["init-short-addr", "juno-ret-stck", "a55-test-tpiu"])
def test_captures_without_code_have_the_packets_of_opencsd(name):
    folder = CAPTURES / name
    is_damaged = name == "a55-test-tpiu"
    listing = opencsd.listing(folder, buffers_of(folder)[0], *["-dstream_format"] * is_damaged)
    # OpenCSD's packet list goes on after a bad header, where its decoder and ours wait for A-sync.
    listing = re.sub(r"I_RESERVED.*?(?=\tI_ASYNC|\Z)", "", listing, flags=re.DOTALL)
    dump = run("dump", folder).stdout
    addresses = re.findall(r"(?:address|exception .*) (0x\w+)", dump)
    assert addresses
    assert Counter(int(text, 16) for text in addresses) == Counter(
        int(text, 16) for text in ADDRESS.findall(listing)
    )
    assert Counter(re.findall(r"atoms (\w+)", dump)) == Counter(ATOMS.findall(listing))


def test_q_elements_with_no_known_way_count_and_leave_gaps():
    folder = CAPTURES / "q_elem"
    listing = "".join(opencsd.listing(folder, buffer) for buffer in buffers_of(folder))
    total = sum(map(int, re.findall(r"num_i\((\d+)\)", listing)))
    assert f"{total} instructions" in run("check", folder).stdout
    reasons = [event["fields"].get("reason") for event in events(folder, synthetic=True)]
    assert reasons.count("left out by the trace unit") == listing.count("RANGE_NOPATH") == 9


def test_a_trace_that_contradicts_itself_is_not_blamed_on_the_image():
    # A Q packet leads to 0x26ffc, and the exception that follows returns to an earlier address.
    warnings = run("check", CAPTURES / "q_elem").stderr
    assert "contradicts itself" in warnings
    assert "0x26ffc" in warnings
    assert "does not match" not in warnings


@pytest.mark.parametrize("name", ["trace_file_cid_vmid", "juno_r1_1", "juno-ret-stck"])
def test_vmids_and_context_ids_change_as_in_opencsd(name):
    folder = CAPTURES / name
    theirs, ours = defaultdict(list), defaultdict(list)
    for match in opencsd.ELEMENT.finditer(opencsd.listing(folder, buffers_of(folder)[0])):
        for label, key in ("VMID=", "vmid"), ("CTXTID=", "context_id"):
            if (value := opencsd.hex_after(label, match[3])) is not None:
                theirs[int(match[1], 16), key].append(value)
    for event in events("--event", "context", folder):
        for key in "vmid", "context_id":
            ours[event["context"]["trace_id"], key].append(event["fields"][key])

    def changes(streams):
        return {key: [value for value, _ in groupby(values)] for key, values in streams.items()}

    assert theirs
    assert changes(ours) == changes(theirs)


@pytest.mark.parametrize("name", ["maxspec0_commopt1", "maxspec78_commopt0", "src_addr"])
def test_cycle_counts_add_up_as_in_opencsd(name):
    folder = CAPTURES / name
    listing = opencsd.listing(folder, "ETB_1")
    theirs = [int(count, 16) for count in re.findall(r"I_CCNT_F\d .*Count=(0x\w+)", listing)]
    ours = re.findall(r"cycle count (\w+)", run("dump", folder).stdout)
    assert [0 if count == "unknown" else int(count) for count in ours] == theirs
    assert events("--detail", "ranges", folder)[-1]["ts"] == sum(theirs)


@pytest.mark.parametrize(
    ("name", "buffer"), [("stm_only", 0), ("stm_only-2", 0), ("stm-issue-27", 0), ("juno_r1_1", 1)]
)
def test_stm_equals_opencsd(name, buffer):
    folder = folder_of(name)
    listing = opencsd.listing(folder, buffers_of(folder)[buffer])
    theirs = []
    for master, channel, rest in re.findall(r"SWTRACE\( \(Ma:(\w+); Ch:(\w+)\) (.*)", listing):
        if "Freq" in rest:
            continue
        if (time := opencsd.hex_after("TS=", rest)) is not None:
            theirs.append(time)
        value = int(rest.partition(";")[0], 16) if rest.startswith("0x") else None
        theirs.append((int(master, 16), int(channel, 16), value, "+Mrk" in rest))
    ours = []
    for event in events("--detail", "ranges", folder):
        fields = event["fields"]
        if event["name"] == "timestamp":
            ours.append(fields["value"])
        elif event["name"] in ("stm_write", "stm_flag"):
            marked = fields.get("marked", True)
            ours.append((fields["master"], fields["channel"], fields.get("value"), marked))
    assert theirs
    assert ours == theirs


@pytest.mark.parametrize("name", ["itm_only_raw", "itm_only_csformat"])
def test_itm_equals_opencsd(name):
    folder = CAPTURES / name
    listing = opencsd.listing(folder, "ETB_1")

    def numbers(pattern, text):
        return [[int(group, 0) for group in match.groups()] for match in re.finditer(pattern, text)]

    # The generator's counter jumps back, so the timeline does not keep the order of the buffer.
    found = events("--detail", "ranges", folder)

    def fields(event_name, *keys):
        return sorted([e["fields"][key] for key in keys] for e in found if e["name"] == event_name)

    writes = numbers(r"ITM_SWIT \(ch: (\w+); Data: (\w+)\)", listing)
    assert fields("itm_write", "port", "value") == sorted(writes)
    assert fields("timestamp", "value") == sorted(numbers(r"TS_GLOBAL \( TS: (\w+)\)", listing))
    assert fields("dwt_value", "comparator", "value") == sorted(
        numbers(r"comp=(\d); Val \w+: (\w+)", listing)
    )
    assert fields("exception", "number") == numbers(r"Num:  (\w+)\(entered", listing)
    dump = run("dump", folder).stdout
    assert numbers(r"local timestamp \+(\d+)", dump) == numbers(r"TS delta: (\w+),", listing)
    assert dump.count(" DWT ") == listing.count("ITM_DWT (desc")


def test_swo_capture_without_synchronisation_is_read_whole():
    """OpenCSD reads none of it. These are its counts once a synchronisation packet is put first."""
    capture = CAPTURES / "swo-itm-nosync" / "itm_only.bin"
    dump = run("dump", capture).stdout
    counts = [dump.count(text) for text in (" DWT ", " stimulus port ", " overflow")]
    assert counts == [6685, 1365, 194]
    found = events(capture)
    assert sum(event["name"] == "itm_write" for event in found) == 1365
    assert {"port": 1, "text": "Sort"} in [event["fields"] for event in found]
