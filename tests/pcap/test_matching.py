"""Captures as evidence of clocks: shared packets, bytes of payloads, NTP and PTP."""

import json
import random
import struct
from functools import partial

import pytest
from pcap.captures import (
    ACK,
    EPOCH,
    ETHERNET,
    MS,
    PUSH,
    US,
    S,
    ethernet,
    ntp,
    pcap,
    ptp,
    saved,
    tcp,
    udp,
    unpack_pcap,
)
from support import CORPUS, events, needs_corpus, run

CLIENT, SERVER, ROUTER = "192.168.0.2", "203.0.113.9", "198.51.100.1"


def skewed(time):
    """A clock that is 7 s behind, and runs 80 ppm fast."""
    return time - 7 * S + (time - EPOCH) * 80 // 10**6


def instants(rng, count):
    return [EPOCH + n * 20 * MS + rng.randrange(15 * MS) for n in range(count)]


def hop(rng):
    return 50 * US + int(rng.expovariate(1 / (20 * US)))


def captures(folder, near, far, **far_options):
    """`near` has the true clock. Both are lists of true times and packets."""
    far = [(skewed(time), data) for time, data in sorted(far)]
    return saved(folder, pcap(sorted(near)), "near"), saved(folder, pcap(far, **far_options), "far")


def assert_placed(found, true_times, bound):
    assert len(found) == len(true_times)
    for event, true in zip(found, sorted(true_times), strict=True):
        assert abs(event["ts"] - true) <= event["err"] < bound


def pairs_of(*arguments):
    rules = json.loads(run("clocks", "--json", *arguments).stdout)["rules"]
    return sum(rule["pairs"] for rule in rules), sum(rule["rejected_pairs"] for rule in rules)


@pytest.mark.parametrize("rule", ["packets", "auto"])
def test_retransmissions_offload_and_a_nat_give_no_false_pair(tmp_path, rule):
    rng, near, far, true_pairs = random.Random(1), [], [], 0
    for n, time in enumerate(instants(rng, 120)):

        def segment(source, port, start=0, size=100, flags=ACK, seq=1000 * n):
            return tcp(source, SERVER, port, 80, seq + start, 1, bytes(size), flags)

        inside = segment(CLIENT, 40000)
        if n % 10 == 3:  # The first attempt is lost on the way.
            near += [(time - 4 * MS, inside), (time, inside)]
            far.append((time + hop(rng), segment(ROUTER, 61000)))
        elif n % 10 == 7:  # The network card splits it.
            near.append((time, segment(CLIENT, 40000, size=200)))
            far += [(time + hop(rng) + at * US, segment(ROUTER, 61000, at)) for at in (0, 100)]
        else:
            near.append((time, inside))
            far.append((time + hop(rng), segment(ROUTER, 61000)))
            true_pairs += 1
        far.append((time + MS, tcp(SERVER, ROUTER, 80, 61000, 1, 1000 * n + 1, flags=PUSH)))
        near.append(
            (time + MS + hop(rng), tcp(SERVER, CLIENT, 80, 40000, 1, 1000 * n + 1, flags=PUSH))
        )
    for inputs in (both := captures(tmp_path, near, far)), both[::-1]:
        assert pairs_of(*inputs, "--match", rule) == (true_pairs + 120, 0)
    found = events(*both, "--match", rule, "--source", "far")
    assert_placed(found, [time for time, _ in far], 80 * US)


def test_echoes_pair_although_one_capture_cuts_them_short(tmp_path):
    rng, near, far = random.Random(2), [], []
    for time in instants(rng, 60):
        payload = rng.randbytes(100)
        out, back = (
            udp("fd00::1", "fd00::2", 7, 7, payload),
            udp("fd00::2", "fd00::1", 7, 7, payload),
        )
        far += [(time, out), (time + MS + hop(rng), back)]
        near += [(time + hop(rng), out), (time + MS, back)]
    both = captures(tmp_path, near, far, snap=60)
    assert pairs_of(*both, "--match=packets") == (120, 0)
    found = events(*both, "--match=packets", "--source", "far")
    assert_placed(found, [time for time, _ in far], 80 * US)


def test_one_way_traffic_needs_a_falling_ttl_or_the_users_word(tmp_path):
    rng = random.Random(3)
    times = instants(rng, 40)

    def stream(ttl, delay):
        return [(t + delay, udp(CLIENT, SERVER, 1, 2, b"%d" % t, ttl=ttl)) for t in times]

    both = captures(tmp_path, stream(63, MS), stream(64, 0))
    (rule,) = json.loads(run("clocks", "--json", *both, "--match=packets").stdout)["rules"]
    assert (rule["text"].split("(")[0], rule["pairs"]) == ("far/udp", 40)

    both = captures(tmp_path, stream(64, 0), stream(64, MS))
    offered = run("check", *both, "--match=packets", status=1).stderr.split("'")[-2]
    assert pairs_of(*both, "--match", offered) == (40, 0)


def test_packets_need_two_captures(tmp_path):
    path = saved(tmp_path, pcap([(EPOCH, udp(CLIENT, SERVER, 1, 2, b""))]))
    assert "two captures" in run("check", path, "--match=packets", status=1).stderr


def test_bytes_of_can_frames_pair_with_a_log(tmp_path):
    rng, frames, lines, true_times = random.Random(4), [], [], []
    for n, time in enumerate(instants(rng, 80), 250):
        asked, heard, said = time, time + hop(rng), time + MS
        frames.append((asked, f"123#01{struct.pack('<H', n).hex()}"))
        frames.append((said + hop(rng), f"123#02{struct.pack('>H', n).hex()}FF"))
        lines += [(skewed(heard), f"got {n}"), (skewed(said), f"put {n}")]
        true_times += [heard, said]

    def stamp(time):
        return f"{time // S}.{time % S // US:06}"

    bus = saved(tmp_path, "".join(f"({stamp(t)}) can0 {x}\n" for t, x in frames).encode(), "bus")
    text = "".join(f"[{stamp(t - EPOCH + 9 * S)}] <inf> app: {x}\n" for t, x in lines)
    found = events(
        *(bus, saved(tmp_path, text.encode(), "ecu"), "--source", "ecu"),
        *("--extract", r"ecu=rx=got (?P<n>\d+)", "--extract", r"ecu=tx=put (?P<n>\d+)"),
        *("--match", "can(id=0x123, payload[0]=1, payload[1:3]le) -> rx(n)"),
        *("--match", "tx(n) -> can(payload[0]=2, payload[1:3])"),
    )
    assert_placed(found, true_times, 80 * US)


def ntp_traffic(rng, times):
    for time in times:
        nonce, received = rng.randrange(EPOCH), time + hop(rng)
        yield time, udp(CLIENT, SERVER, 5000, 123, ntp(3, transmit=nonce))
        reply = ntp(4, nonce, received, received + 30 * US)
        yield received + 30 * US + hop(rng), udp(SERVER, CLIENT, 123, 5000, reply)


def ptp_traffic(rng, times, steps=2):
    """On TAI, through a switch that holds each message for 400 us and says so."""
    master, slave, held, tai = bytes(range(10)), bytes(10), 400 * US, 37 * S
    yield times[0] - MS, ptp(11, 0, master, flags=0x0C, tail=struct.pack(">h18x", 37))
    for n, time in enumerate(times):
        if steps == 1:
            yield time + held + hop(rng), ptp(0, n, master, time + tai, held)
        else:
            yield time + held + hop(rng), ptp(0, n, master, flags=0x200)
            yield time + MS, ptp(8, n, master, time + tai, held)
        yield time + 2 * MS, ptp(1, n, slave)
        yield (
            time + 3 * MS,
            ptp(9, n, master, time + 2 * MS + held + hop(rng) + tai, held, tail=slave),
        )


MASTER = "ptp:0:00:01:02:03:04:05:06:07"


@pytest.mark.parametrize(
    ("traffic", "clock", "rounds"),
    [
        (ntp_traffic, f"ntp:{SERVER}", 50),
        (ptp_traffic, MASTER, 50),
        (partial(ptp_traffic, steps=1), MASTER, 50),
        pytest.param(ntp_traffic, f"ntp:{SERVER}", 17_000, marks=pytest.mark.slow, id="thinned"),
    ],
)
def test_a_time_protocol_puts_a_capture_on_its_servers_clock(tmp_path, traffic, clock, rounds):
    rng = random.Random(5)
    packets = list(traffic(rng, instants(rng, rounds)))
    type = 0x88F7 if clock == MASTER else None
    path = saved(
        tmp_path, pcap([(skewed(t), ethernet(data, type)) for t, data in packets], ETHERNET)
    )
    found = events(path, "--reference", f"capture/{clock}")
    assert {event["name"] for event in found} == {clock[:3]}
    assert_placed(found, [time for time, _ in packets], 80 * US)


def test_two_captures_that_ask_one_server_share_a_timeline(tmp_path):
    rng = random.Random(6)
    near, far = (list(ntp_traffic(rng, instants(rng, 50))) for _ in range(2))
    found = events(*captures(tmp_path, near, far), "--source", "far")
    assert_placed(found, [time for time, _ in far], 160 * US)


TUNNEL = [CORPUS / "pcap" / f"tunnel-{name}.pcap" for name in ("client", "proxy_eth1", "server")]


def assert_echoes_in_causal_order(found):
    seen = {}
    for event in found:
        if event["name"] == "icmp" and event["fields"]["type"] in (0, 8):
            key = event["fields"]["type"], event["fields"]["seq"]
            seen.setdefault(key, {})[event["source"]] = event["ts"]
    assert len(seen) == 100
    for (type, _), times in seen.items():
        along = [times[path.name] for path in (TUNNEL if type == 8 else TUNNEL[::-1])]
        assert along == sorted(along)


@needs_corpus
def test_real_captures_pair_and_a_shift_and_a_drift_are_undone(tmp_path):
    outer = CORPUS / "pcap" / "tunnel-proxy_eth0.pcap"
    assert_echoes_in_causal_order(events(*TUNNEL, outer, "--match=auto"))

    packets = unpack_pcap(TUNNEL[2].read_bytes())
    moved = [(t + 3600 * S + (t - packets[0][0]) * 200 // 10**6, data) for t, data in packets]
    found = events(
        *TUNNEL[:2], saved(tmp_path, pcap(moved, ETHERNET), TUNNEL[2].name), "--match=auto"
    )
    assert_echoes_in_causal_order(found)
    # All were taken on one machine, so their own times are the true ones.
    server = [event for event in found if event["source"] == TUNNEL[2].name]
    assert_placed(server, [time for time, _ in packets], 500 * US)


@needs_corpus
def test_a_capture_pairs_with_the_socket_events_of_a_real_kernel_trace(tmp_path):
    host, packets = CORPUS / "sync" / "scp" / "scp_dest", []
    for event in events(host, "--event=inet_sock_local_*"):
        time = event["ts"] + (20 * US if event["name"].endswith("out") else -20 * US)
        seq, ack = event["fields"]["seq"], event["fields"]["ack_seq"]
        packets.append((time, tcp(CLIENT, SERVER, 1, 2, seq, ack)))
    path = saved(tmp_path, pcap([(time + 5 * S, data) for time, data in sorted(packets)]))
    found = events(host, path, "--match=tcp", "--source=capture")
    assert_placed(found, [time for time, _ in packets], 10 * MS)
    assert sorted(event["err"] for event in found)[len(found) // 2] < 100 * US
