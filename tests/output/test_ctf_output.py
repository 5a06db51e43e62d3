"""`merge --format ctf`, as babeltrace2 reads it."""

import csv
import json
import re
import subprocess

import pytest
from output.recording import Hex, Recording
from output.tracers import write_rig
from support import CORPUS, ROOT, events, needs_corpus, needs_program, run, workload
from support.ctf_traces import packet, packet_metadata, write

pytestmark = needs_program("babeltrace2")

PLAIN_TIMES = ("--clock-seconds", "--no-delta")
# Synthetic cases whose names or types have to be written in another form.
BEYOND_CTF_1_8 = re.compile(
    "ctf2/valid/(actf-(?!philo)|bt-clock-offset|field-.*(bool|blob|bit-map|optional|variant))"
    "|field-variant-(nested|sel-in-parent)"
)


def to_ctf(folder, *arguments):
    run("merge", *arguments, "--format", "ctf", "-o", folder / "out")
    return folder / "out"


def peer(*arguments):
    result = subprocess.run(["babeltrace2", *arguments], capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode(errors="replace")[-3000:]
    return result


def assert_peer_prints_the_same(out, *inputs):
    ours = run("print", "--format", "babeltrace", *PLAIN_TIMES, *inputs, text=False).stdout
    theirs = peer(*PLAIN_TIMES, out).stdout
    lines = [line for line in theirs.splitlines() if b"tracebraid:gap: " not in line]
    assert sorted(lines) == sorted(ours.splitlines())
    return len(lines)


def facts(*inputs):
    return sorted((e["ts"], e["name"], json.dumps(e["fields"])) for e in events(*inputs))


def corpus_cases():
    """The real traces; the synthetic and the large ones are exhaustive."""
    if not CORPUS.is_dir():
        return
    with (CORPUS / "ctf" / "MANIFEST.tsv").open() as manifest:
        for path, verdict, count, *_ in csv.reader(manifest, delimiter="\t"):
            if verdict == "valid":
                is_quick = re.match("valid/(bt|tc|zephyr|perf)-", path) and int(count) < 15_000
                mark = pytest.mark.release_only if is_quick else pytest.mark.exhaustive
                yield pytest.param(CORPUS / "ctf" / path, int(count), id=path, marks=mark)


@needs_corpus
@pytest.mark.parametrize(("trace", "count"), list(corpus_cases()))
def test_corpus_trace_keeps_its_events_fields_and_times(tmp_path, trace, count):
    out = to_ctf(tmp_path, trace)
    if not BEYOND_CTF_1_8.search(str(trace)):
        # babeltrace2 finds no time in this trace, but does in what we write of it.
        has_time_field = trace.name == "zephyr-instrumentation"
        timed = ["--time-field", f"{trace.name}=timestamp"] if has_time_field else []
        assert assert_peer_prints_the_same(out, trace, *timed) == count
        return
    lines = peer(*PLAIN_TIMES, out).stdout.splitlines()
    ours = run("print", "--format", "babeltrace", *PLAIN_TIMES, trace, text=False).stdout
    heads = [[line.partition(b"{")[0] for line in text] for text in (lines, ours.splitlines())]
    assert sorted(heads[0]) == sorted(heads[1]) and len(events(out)) == count


def test_a_chain_of_three_devices_is_on_one_clock(tmp_path):
    rig = tmp_path / "rig"
    workload("make-rig", "chain", rig, "--seed", 1, "--seconds", 10)
    inputs = [rig / "host.pftrace", rig / "gateway", rig / "mcu"]
    inputs += ["--match", "msg_send(msg_id) -> msg_recv(msg_id)"]
    out = to_ctf(tmp_path, *inputs)

    lines = re.findall(
        r"\[(\d+)\.(\d+)\] (?:\S+ )?(\w+): (.*)", peer(*PLAIN_TIMES, out).stdout.decode()
    )
    read = [(int(s + ns), name, rest[rest.rindex("{") :]) for s, ns, name, rest in lines]
    printed = [
        (e["ts"], e["name"], "{ " + ", ".join(f"{k} = {v}" for k, v in e["fields"].items()) + " }")
        for e in events(*inputs)
    ]
    assert len(read) > 2000
    assert sorted(read) == sorted(printed)
    assert [row[0] for row in read] == [row[0] for row in printed]
    assert sorted(folder.name for folder in out.iterdir()) == ["gateway", "host.pftrace", "mcu"]
    bound = max(event["err"] for event in events(*inputs, "--source", "mcu"))
    assert f"tracebraid_error_ns = {bound};" in (out / "mcu" / "metadata").read_text()


def test_events_of_every_tracer(tmp_path):
    rig = write_rig(tmp_path / "rig")
    out = to_ctf(tmp_path, rig)
    assert assert_peer_prints_the_same(out, rig) > 7000
    assert b"discarded 12 events" in peer(out).stderr


@pytest.mark.parametrize(
    ("second", "lost"),
    [
        (packet([(9000, 1)], 4), {"lost_packets": 3}),
        (packet([(9000, 1)], 1, discarded=7), {"lost_events": 7}),
        (packet([], 1, span=(9000, 9500), discarded=7), {"lost_events": 7}),
    ],
    ids=["packets", "events", "events alone"],
)
def test_a_loss_before_the_first_event_of_a_stream_is_kept(tmp_path, second, lost):
    other = packet([(8000, 2), (9900, 3)], stream=1)
    trace = write(tmp_path / "in", packet_metadata(), a=packet([(1000, 0)]) + second, b=other)
    out = to_ctf(tmp_path, trace, "--begin", 5000)
    gaps = [e["fields"] for e in events(out, synthetic=True) if e["name"] == "tracebraid:gap"]
    assert [{key: gap[key] for key in lost} for gap in gaps] == [lost]
    peer(out)


@pytest.mark.slow
def test_coresight_and_perfetto_events(tmp_path):
    rig = ROOT / "examples" / "soc" / "rig.toml"
    out = to_ctf(tmp_path, rig)
    lines = re.findall(
        r"\[(\d+)\.(\d+)\] (?:\S+ )?(\w+): ", peer(*PLAIN_TIMES, out).stdout.decode()
    )
    printed = events(rig)
    assert sorted((int(s + ns), name) for s, ns, name in lines) == sorted(
        (event["ts"], event["name"]) for event in printed
    )

    def calls(found):
        return sorted((e["ts"], e["fields"]["function"]) for e in found if e["name"] == "call")

    assert calls(events(out)) == calls(printed) != []


def test_types_enumerations_and_environment_are_kept(tmp_path):
    log = Recording(hostname="box", note='a \\"quoted\\" word')
    log(
        5,
        "sample",
        small=("integer { size = 16; align = 8; signed = true; }", b"\xfe\xff"),
        address=Hex(255),
        ratio=("floating_point { exp_dig = 8; mant_dig = 24; align = 8; }", b"\0\0\0\x3f"),
        mode=('enum : u8 { OFF, "half on" = 1 ... 5, ON = 9 }', b"\3"),
        items=[1, 2],
    )
    trace = log.write(tmp_path / "app")

    def described(folder):
        text = peer(
            folder, "-c", "sink.text.details", "-p", "compact=no,color=never"
        ).stdout.decode()
        return re.search(r"Payload field class:.*?\n\n", text, re.DOTALL)[0], text

    (payload, text), (original, _) = described(to_ctf(tmp_path, trace)), described(trace)
    assert payload == original
    assert "half on" in payload and "Signed integer (16-bit" in payload
    assert "hostname: box" in text and 'note: a "quoted" word' in text


def test_variants_sequences_and_empty_texts_vary_from_event_to_event(tmp_path):
    log = Recording()
    shape = "struct { enum : u8 { v4, v6 } kind; variant <kind> { u8 v4; u16 v6[2]; } address; }"
    for time, data in enumerate([b"\0\7", b"\1\1\0\2\0", b"\0\x08"] * 2):
        log(time, "packet", header=(shape, data), items=[5] * time, note="x" * (time % 2))
    trace = log.write(tmp_path / "app")
    assert assert_peer_prints_the_same(to_ctf(tmp_path, trace), trace) == 6


def test_a_window_and_filters_apply_and_the_output_can_be_merged_again(tmp_path):
    selection = [write_rig(tmp_path / "rig"), "--begin", 1200, "--end", 1600, "--event", "*_e*"]
    out = to_ctf(tmp_path, *selection)
    (tmp_path / "again").mkdir()
    assert facts(to_ctf(tmp_path / "again", out)) == facts(out) == facts(*selection) != []


def test_times_before_zero_are_kept(tmp_path):
    for name in ("first", "second"):
        log = Recording()
        log(100, "tick", n=1)
        metadata = log.write(tmp_path / name) / "metadata"
    metadata.write_text(re.sub('uuid = "2', 'uuid = "3', metadata.read_text()))
    out = to_ctf(tmp_path, tmp_path / "first", tmp_path / "second", "--offset", "second=-2.5s")
    times = re.findall(r"\[(\S+)\]", peer(*PLAIN_TIMES, out).stdout.decode())
    assert times == ["-2.499999900", "0.000000100"]
