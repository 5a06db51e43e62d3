"""`--match tcp` and `--match ros2`."""

import csv
import json
import random
import struct

import pytest
from clock.devices import MS, US, Device, S, poisson, usual_latency
from support import CORPUS, events, needs_corpus, run

SCP = CORPUS / "sync" / "scp"

LTTNG = """/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 16; byte_order = be; }} := be16;
typealias integer {{ size = 32; byte_order = be; }} := be32;
typealias integer {{ size = 32; signed = true; }} := s32;
typealias integer {{ size = 64; signed = true; }} := s64;
typealias integer {{ size = 64; base = 16; }} := pointer;
trace {{ major = 1; minor = 8; byte_order = le; }};
env {{ hostname = "{host}"; tracer_name = "lttng-ust"; }};
clock {{ name = monotonic; offset_s = 1700000000; }};
stream {{
  event.header := struct {{
    u8 id; integer {{ size = 64; map = clock.monotonic.value; }} timestamp;
  }};
}};
event {{ id = 0; name = "{names[0]}"; fields := struct {{ {fields[0]} }}; }};
event {{ id = 1; name = "{names[1]}"; fields := struct {{ {fields[1]} }}; }};
"""

# As ros2_tracing declares them from Jazzy on.
PUBLISH = "pointer _rmw_publisher_handle; pointer _message; s64 _timestamp;"
TAKE = "pointer _rmw_subscription_handle; pointer _message; s64 _source_timestamp; s32 _taken;"

# The nesting of LTTng's net events, with fewer fields.
SKB = """pointer _skbaddr; enum : u8 { _unknown, _ipv4 } _network_header_type;
variant <_network_header_type> {
  struct {} _unknown;
  struct {
    enum : u8 { _unknown, _tcp, _udp } _transport_header_type;
    variant <_transport_header_type> {
      struct {} _unknown;
      struct { be16 _source_port; be16 _dest_port; be32 _seq; be32 _ack_seq; be16 _flags; } _tcp;
      struct { be16 _source_port; be16 _dest_port; } _udp;
    } _transport_header;
  } _ipv4;
} _network_header;"""


def write(folder, device, names, fields):
    (folder := folder / device.name).mkdir()
    (folder / "metadata").write_text(LTTNG.format(host=device.name, names=names, fields=fields))
    device.log.sort()
    records = (struct.pack("<BQ", kind, device.read(t)) + data for t, kind, data in device.log)
    (folder / "stream").write_bytes(b"".join(records))
    return folder


def assert_aligned(inputs, device, rule, pairs):
    [found] = json.loads(run("clocks", "--json", *inputs, "--match", rule).stdout)["rules"]
    assert (found["pairs"], found["rejected_pairs"]) == (pairs, 0)
    pasted = json.loads(run("clocks", "--json", *inputs, "--match", found["text"]).stdout)
    assert [rule["pairs"] for rule in pasted["rules"]] == [pairs]
    placed = [e for e in events(*inputs, "--match", rule) if e["source"] == device.name]
    for event, (t, _, _) in zip(placed, device.log, strict=True):
        error = abs(event["ts"] - 1_700_000_000 * S - t)
        assert error < 5 * US and error <= event["err"] < 100 * US


@pytest.mark.parametrize("publish", ["ros2:rmw_publish", "dds:write"])
@pytest.mark.parametrize("rule", ["ros2", "auto"])
def test_ros2_with_two_subscribers(tmp_path, rule, publish):
    rng = random.Random(1)
    hosts = Device("robot"), Device("base", start=3 * MS, ppm=20)
    pairs = 0
    for sender, receiver in (hosts, hosts[::-1]):
        for t in poisson(rng, 30, 10):
            stamp = 1_700_000_000 * S + sender.read(t - 3 * US)
            sender.note(t, 0, struct.pack("<QQq", 0x5500, 0x7F00, stamp))
            for taker in (sender, receiver, receiver):
                taker.note(t + usual_latency(rng), 1, struct.pack("<QQqi", 0x66, 0x77, stamp, 1))
            receiver.note(t + MS, 1, struct.pack("<QQqi", 0x66, 0x77, 0, 0))
            pairs += 2
    names = publish, "ros2:rmw_take"
    assert_aligned(
        [write(tmp_path, h, names, (PUBLISH, TAKE)) for h in hosts], hosts[1], rule, pairs
    )


@needs_corpus
def test_ros2_before_jazzy_on_one_host():
    trace = CORPUS / "ctf" / "valid" / "tc-ros2"
    sent = {event["fields"]["timestamp"] for event in events(trace, "--event=dds:write")}
    taken = [e["fields"]["source_timestamp"] for e in events(trace, "--event=ros2:rmw_take")]
    [rule] = json.loads(run("clocks", "--json", trace, "--match=ros2").stdout)["rules"]
    assert rule["pairs"] == sum(stamp in sent for stamp in taken) > 0


def test_tcp_at_the_network_device_with_duplicate_acknowledgements(tmp_path):
    rng = random.Random(1)
    a, b = Device("a"), Device("b", start=80 * MS, ppm=-50)
    pairs = 0
    for n, t in enumerate(poisson(rng, 50, 10)):
        copies = 3 if n % 10 == 0 else 1
        packets = [(a, b, t, (40000, 22, 1000 * n, 1, 0x18))]
        packets += [(b, a, t + MS + k * US, (22, 40000, 1, 1000 * n, 0x10)) for k in range(copies)]
        for sender, receiver, at, header in packets:
            data = struct.pack(">QBBHHIIH", n, 1, 1, *header)
            sender.note(at, 0, data)
            receiver.note(at + usual_latency(rng), 1, data)
        pairs += len(packets)
        a.note(t + 2 * MS, 0, struct.pack(">QBBHH", n, 1, 2, 53, 53))
        b.note(t + 1, 1, struct.pack(">QBBHH", n, 1, 2, 53, 53))
    names = "net_dev_queue", "net_if_receive_skb"
    assert_aligned([write(tmp_path, h, names, (SKB, SKB)) for h in (a, b)], b, "tcp", pairs)


@needs_corpus
@pytest.mark.parametrize("inputs", [[SCP / "scp_dest", SCP / "scp_src"], [SCP]])
def test_a_real_file_copy_gives_the_pairs_of_trace_compass(inputs):
    [rule] = json.loads(run("clocks", "--json", *inputs, "--match=tcp").stdout)["rules"]
    with (SCP / "matches.tsv").open() as file:
        assert rule["pairs"] == len(list(csv.DictReader(file, delimiter="\t"))) == 46


@needs_corpus
@pytest.mark.release_only
def test_auto_takes_nothing_else_from_two_real_kernel_traces():
    report = run("clocks", "--json", SCP / "scp_dest", SCP / "scp_src", "--match=auto").stdout
    assert [rule["pairs"] for rule in json.loads(report)["rules"]] == [46]


@needs_corpus
def test_a_real_file_copy_is_causal_and_its_bound_widens():
    inputs = SCP / "scp_dest", SCP / "scp_src"
    packets = events(*inputs, "--match=tcp", "--event=inet_sock_local_*")
    by_key = {}
    for event in packets:
        by_key.setdefault(
            tuple(event["fields"][k] for k in ("seq", "ack_seq", "flags")), []
        ).append(event)
    pairs = [found for found in by_key.values() if len({e["source"] for e in found}) == 2]
    assert len(pairs) == 46
    assert all(found[0]["name"] == "inet_sock_local_out" for found in pairs)

    own = events(inputs[1], "--event=inet_sock_local_*")
    moved = [event for event in packets if event["source"] == "scp_src"]
    assert abs(moved[0]["ts"] - own[0]["ts"] + 80_561_700) < 140 * US  # As Trace Compass has it.
    switches = events(*inputs, "--match=tcp", "--source=scp_src", "--event=sched_switch")
    near = min(event["err"] for event in moved)
    assert near < 200 * US and min(switches[0]["err"], switches[-1]["err"]) > 10 * near
