"""ETMv4 and ETE on traces of our own."""

import json

import pytest
from etm.etm4_model import A_SYNC, ERET, ISB, NOP, RET, Run, Setup, atoms, long_address, registers
from etm.units import BASE, halfwords, words, write_snapshot
from support import events, needs_program, opencsd, run

SETUPS = {
    "plain": {},
    "speculation": {"depth": 12},
    "return stack": {"return_stack": True},
    "cycles": {"cycles": True},
    "cycles that commit": {"cycles": True, "depth": 20},
    "all": {"cycles": True, "depth": 20, "return_stack": True},
}

BRANCH_BACK = 0x54FFFFE1  # B.NE to the instruction before.
START = A_SYNC + b"\x01\x00\x04"
EL1 = b"\x31"


def start_at(address, context=EL1, thumb=False):
    return START + bytes([0x82 + thumb]) + long_address(address, thumb) + context


def address(value, thumb=False):
    return bytes([0x9A + thumb]) + long_address(value, thumb)


def snapshot(folder, trace, code, core="Cortex-A53", **settings):
    kind = "ETE" if settings.get("ete") else "ETM4"
    return write_snapshot(folder, kind, registers(**settings), trace, code, core)


def ranges(folder):
    """Each as (start, end, taken), from the start of the code."""
    steps = opencsd.our_steps(folder)[1]
    return [(step[1] - BASE, step[2] - BASE, step[4]) for step in steps if step[0] == "range"]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("setup", SETUPS)
def test_round_trip(tmp_path, setup, seed):
    truth = Run(Setup(seed, **SETUPS[setup]))
    folder = truth.write(tmp_path)
    found = events("--strict", "--detail", "ranges", folder, synthetic=True)
    assert list(filter(None, map(opencsd.step_of, found))) == truth.steps
    assert "tracebraid:gap" not in {event["name"] for event in found}
    fields = [event["fields"] for event in found if event["name"] == "range"]
    assert [(each["vmid"], each["context_id"]) for each in fields] == truth.contexts
    calls = events("--event", "call", folder)
    assert [event["fields"]["address"] for event in calls] == truth.calls


# OpenCSD 1.3.3 ignores the commits in cycle count packets; 1.8 has them, as the corpus shows.
@needs_program("trc_pkt_lister")
@pytest.mark.parametrize(
    "setup", [name for name in SETUPS if name not in ("cycles that commit", "all")]
)
def test_opencsd_reads_the_encoder_as_we_do(tmp_path, setup):
    truth = Run(Setup(**SETUPS[setup]))
    assert opencsd.their_steps(opencsd.listing(truth.write(tmp_path), "buffer"))[1] == truth.steps


@pytest.mark.parametrize("setup", ["return stack", "all"])
@pytest.mark.slow
def test_output_is_the_same_for_any_number_of_threads(tmp_path, setup):
    truth = Run(Setup(blocks=6000, **SETUPS[setup]))
    folder = truth.write(tmp_path, truth.trace * (900_000 // len(truth.trace)))
    outputs = {run("print", "--threads", count, "--event", "e*", folder).stdout for count in (1, 8)}
    assert len(outputs) == 1
    assert "exception" in outputs.pop()


@pytest.mark.parametrize(
    ("opcode", "target"),
    [
        (0x54000050, 8),  # BC.EQ
        (0xB5000040, 8),  # CBNZ
        (0xB7F80040, 8),  # TBNZ, bit 63
        (0x74C10040, 8),  # CBEQ with a register
        (0xF5010040, 8),  # CBGT with an immediate
        (ISB, 4),
    ],
)
def test_a64_direct_waypoints(tmp_path, opcode, target):
    folder = snapshot(tmp_path, start_at(BASE) + atoms("EE"), words(opcode, RET, RET))
    assert ranges(folder) == [(0, 4, True), (target, target + 4, True)]


@pytest.mark.parametrize(
    ("opcode", "event"),
    [
        (0xD65F0BFF, "return"),  # RETAA
        (0xD65F0BE1, "return"),  # RETAASPPCR
        (0x5500003F, "return"),  # RETAASPPC
        (0xD73F0822, "call"),  # BLRAA
        (0xD63F0C3F, "call"),  # BLRABZ
        (0xD69F0FFF, "exception_return"),  # ERETAB
        (ERET, "exception_return"),
    ],
)
def test_a64_indirect_branches_with_pointer_authentication(tmp_path, opcode, event):
    trace = start_at(BASE) + atoms("E") + address(BASE + 8)
    folder = snapshot(tmp_path, trace, words(opcode, NOP, NOP), ete=True)
    assert [each["name"] for each in events(folder)] == ["context", event]


@pytest.mark.parametrize("context_comes_first", [False, True])
def test_from_a64_to_a32_to_t32(tmp_path, context_comes_first):
    code = words(ERET, 0xE1A00000, 0xFA000000, 0) + halfwords(0xBF00, 0xF3AF, 0x8000, 0x4770)
    change = [address(BASE + 4), b"\x81\x20"][:: -1 if context_comes_first else 1]
    trace = start_at(BASE) + atoms("E") + b"\x07" + b"".join(change) + atoms("EE")
    found = events("--detail", "ranges", "--event", "range", snapshot(tmp_path, trace, code))
    assert [(e["fields"]["isa"], e["fields"]["end"] - BASE) for e in found] == [
        ("A64", 4),
        ("A32", 12),
        ("T32", 24),
    ]


def test_an_exception_at_a_branch_target_runs_nothing(tmp_path):
    trace = start_at(BASE) + atoms("E") + b"\x06\x56" + address(BASE + 8) + address(BASE)
    found = events("--detail", "ranges", snapshot(tmp_path, trace, words(RET, NOP, NOP)))
    assert [event["name"] for event in found] == ["context", "range", "return", "exception"]
    assert found[-1]["fields"]["name"] == "instruction fault"
    assert found[-1]["fields"]["address"] == BASE + 8


@pytest.mark.parametrize("handler", [b"", address(BASE)])
def test_atoms_after_an_exception_need_the_address_of_its_handler(tmp_path, handler):
    trace = start_at(BASE) + b"\x06\x05" + address(BASE + 4) + handler + atoms("E")
    folder = snapshot(tmp_path, trace + address(BASE) + atoms("N"), words(NOP, BRANCH_BACK))
    assert len(ranges(folder)) == (3 if handler else 2)
    is_reported = "lacks the address of an exception's handler" in run("check", folder).stderr
    assert is_reported == (not handler)


def test_m_profile_exceptions_chain_and_return(tmp_path):
    code = halfwords(0xBF00, 0xBF00, 0xE7FE, 0x4770)
    enter = address(BASE + 6, True) + atoms("E") + b"\x07"
    trace = start_at(BASE, b"\x00", True) + b"\x06\x1f" + address(BASE + 2, True) + enter
    trace += b"\x06\x99\x11" + address(0xFFFFFFFE, True) + enter
    trace += address(BASE + 2, True) + atoms("E")
    folder = snapshot(tmp_path, trace, code, "Cortex-M33", configr=0x1001)
    assert ranges(folder) == [(0, 2, True), (6, 8, True), (6, 8, True), (2, 6, True)]
    found = events(folder, synthetic=True)[1:]
    assert [event["fields"].get("name", event["name"]) for event in found] == [
        "SysTick",
        "exception_return",
        "IRQ44",
        "exception_return",
    ]


def test_a_return_address_inside_a_wide_instruction_ends_the_range(tmp_path):
    """OpenCSD 1.8 runs on to the end of memory."""
    code = halfwords(0xBF00, 0xF3AF, 0x8000, *[0xBF00] * 50)
    trace = start_at(BASE, b"\x00", True) + b"\x06\x1f" + address(BASE + 4, True)
    assert ranges(snapshot(tmp_path, trace, code, "Cortex-M55")) == [(0, 6, True)]


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        (b"\xaa" + long_address(BASE) + b"\x02", [(0, 8, True), (0, 8, False)]),
        (b"\xac\x02" + address(BASE + 8), [(0, 8, False), (8, 12, False)]),
        (b"\xa0\x03", [(0, 8, False)]),  # A branch lies on the way.
        (b"\xaf" + address(BASE), [(0, 8, False)]),
        (b"\xb6" + long_address(BASE + 8), [(0, 12, True), (4, 8, False)]),
    ],
)
def test_q_and_source_address(tmp_path, packets, expected):
    code = words(NOP, BRANCH_BACK, BRANCH_BACK)
    assert (
        ranges(snapshot(tmp_path, start_at(BASE) + packets + atoms("N"), code, ete=True))
        == expected
    )


def test_a_timestamp_belongs_at_its_marker(tmp_path):
    trace = start_at(BASE) + atoms("E") + b"\x88" + atoms("E") + b"\x02\x64" + atoms("E")
    steps = opencsd.our_steps(snapshot(tmp_path, trace, words(NOP, BRANCH_BACK), ete=True))[1]
    assert [step[0] for step in steps] == ["range", "timestamp", "range", "range"]


def test_cycles_belong_to_the_range_before_their_packet(tmp_path):
    trace = A_SYNC + b"\x01\x09\x01\x04" + start_at(BASE)[14:]
    trace += atoms("E") + b"\x11" + atoms("E") + b"\x0e\x60"
    folder = snapshot(tmp_path, trace, words(NOP, BRANCH_BACK), configr=0x11)
    assert [e["ts"] for e in events("--detail", "ranges", "--event", "range", folder)] == [5, 105]


def test_events_instrumentation_and_transactions(tmp_path):
    trace = start_at(BASE) + b"\x75\x09\x02" + words(7, 1) + b"\x0a\x0b\x0a\x06\x31\x70\x06\x01\x70"
    found = events("--strict", snapshot(tmp_path, trace, words(NOP), ete=True))[1:]
    assert [(event["name"], *event["fields"].values()) for event in found[:-1]] == [
        ("etm_event", 0),
        ("etm_event", 2),
        ("instrumentation", 2, 2**32 + 7),
        *[("transaction", state) for state in ("start", "commit", "start", "failure")],
    ]
    assert found[-1]["fields"]["name"] == "reset"


def test_conditional_instruction_packets_are_passed_over(tmp_path):
    conditions = b"\x40\x43\x46\x4e\x53\xf7\x6c\xf7\x01\x6d\xf7\x68\xf7\x01\x02\x6e\x03"
    trace = start_at(BASE) + conditions + atoms("N")
    folder = snapshot(tmp_path, trace, words(NOP, BRANCH_BACK), configr=0x701)
    assert ranges(folder) == [(0, 8, False)]


def test_an_overflow_drops_what_is_uncommitted_and_leaves_one_gap(tmp_path):
    trace = start_at(BASE) + atoms("EEE") + b"\x2d\x01\x00\x05" + start_at(BASE) + atoms("N")
    folder = snapshot(tmp_path, trace + b"\x2d\x01", words(NOP, BRANCH_BACK), depth=8)
    assert ranges(folder) == [(0, 8, True), (0, 8, False)]
    gaps = events("--event", "tracebraid:gap", folder, synthetic=True)
    assert [gap["fields"]["reason"] for gap in gaps] == ["trace overflow"]


def test_commits_of_elements_from_before_the_trace_began(tmp_path):
    trace = A_SYNC + b"\x01\x04\x03" + start_at(BASE)[15:] + atoms("EN") + b"\x2d\x04"
    assert ranges(snapshot(tmp_path, trace, words(NOP, BRANCH_BACK), depth=8)) == [(0, 8, True)]


def test_a_bare_buffer_with_options(tmp_path):
    truth = Run(Setup(depth=12))
    folder = truth.write(tmp_path)
    unit = "etm4,trcconfigr=0x8c1,trcidr2=0x1088,trcidr8=12"
    image = f"{folder / 'code.bin'}@address={BASE}"
    steps = opencsd.our_steps("--trace-unit", unit, "--image", image, folder / "trace.bin")
    assert steps == {0: truth.steps}
    assert json.loads(run("info", "--json", folder).stdout)["sources"][0]["version"] == "ETM 4.4"


def test_data_trace_is_named_and_left_out(tmp_path):
    result = run("check", snapshot(tmp_path, start_at(BASE), b"", configr=7), status=(0, 1))
    assert "data trace" in result.stderr
