"""The forms of a recording, what its records become, and damage."""

import pytest
from linux_perf.recordings import (
    KERNEL,
    MS,
    At,
    Event,
    G,
    Recording,
    compressed,
    named,
    pd,
    problems,
    profile,
    saved,
    started,
    tracepoint_format,
)
from support import events, needs_program, run

COUNT = 2000  # Two blocks.


def as_folder(folder):
    data = profile(COUNT)
    samples, data.records, data.features[24] = data.records[2:], data.records[:2], data.words([1])
    for number in (0, 1):
        saved(folder / "run", b"".join(samples[number::2]), f"data.{number}")
    return saved(folder / "run", data, "data")


FORMS = {
    "file": lambda folder: saved(folder, profile(COUNT)),
    "big-endian": lambda folder: saved(folder, profile(COUNT, ">")),
    "pipe": lambda folder: saved(folder, profile(COUNT).as_pipe()),
    "big-endian pipe": lambda folder: saved(folder, profile(COUNT, ">").as_pipe()),
    "compressed": lambda folder: saved(folder, compressed(profile(COUNT))),
    "compressed2": lambda folder: saved(folder, compressed(profile(COUNT), 83).as_pipe()),
    "folder": lambda folder: as_folder(folder).parent,
    "head of a folder": as_folder,
}


@needs_program("zstd")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_samples_in_order(tmp_path, form):
    samples = named("sample", "--strict", FORMS[form](tmp_path))
    assert [(one["ts"], one["fields"]["period"]) for one in samples] == [
        (MS + n, n + 1) for n in range(COUNT)
    ]
    assert samples[5]["stream"] == "cpu1"
    assert samples[5]["context"] == {"cpu": 1, "pid": 10, "tid": 10, "comm": "app"}
    assert samples[5]["fields"] == {
        "event": "cpu-clock",
        "ip": G + 4,
        "period": 6,
        "image": "/bin/app",
        "stack": ["app+0x58", "app+0x68", "app+0x78"],
    }


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_a_tracepoint_has_its_own_fields(tmp_path, order, form):
    data = started(Event(), Event("test:probe", 2, 7, pd.USUAL | pd.RAW), order=order)
    fields = [("char comm[8]", 8, 0), ("short delta", 2, 1), ("u16 pair[3]", 6, 0)]
    fields += [("__data_loc char[] path", 4, 0), ("__rel_loc char[] near", 4, 0)]
    fields += [("const char * why", 8, 0), ("void * function", 8, 0), ("unsigned long ip", 8, 0)]
    fields += [("u8 mac[2]", 2, 0), ("char buf[]", 0, 0)]
    data.tracepoints([tracepoint_format("probe", 7, *fields)], '0x50 : "timer"\n')
    raw = data.pack("8x8sh3HII", b"kworker", -2, 1, 2, 3, 3 << 16 | 63, 2 << 16 | 34)
    raw += data.words([0x50, KERNEL + 4, 9]) + b"\xab\xcdtail\0/a\0b\0"
    data.sample(At(MS, 0, 10), 0x99, event=1, raw=raw)
    (tmp_path / "kallsyms").write_text(f"{KERNEL:x} T worker\n")
    (probe,) = named("probe", saved(tmp_path, form(data)), "--kallsyms", tmp_path / "kallsyms")
    assert probe["fields"] == {
        **{"comm": "kworker", "delta": -2, "pair": [1, 2, 3], "path": "/a", "near": "b"},
        **{"why": "timer", "function": "worker", "ip": 9, "mac": "abcd", "buf": "tail"},
        **{"event": "test:probe", "sample_ip": 0x99, "period": 1},
    }


@pytest.mark.parametrize(
    ("declaration", "is_sound"),
    [
        ("u8 mac[sizeof(struct pair) + (1 << 0)]", True),
        ('char __attribute__((btf_type_tag("user"))) * mac', True),
        ("__data_loc char[\n] mac", False),
        ("__data_loc char[ mac", False),
        ('u8 mac["]', False),
        ("u8 mac[\x01]", False),
    ],
)
def test_a_sample_outlives_a_damaged_description(tmp_path, declaration, is_sound):
    data = started(Event(), Event("test:probe", 2, 7, pd.USUAL | pd.RAW))
    data.tracepoints([tracepoint_format("probe", 7, (declaration, 8, 0))], "")
    data.sample(At(MS, 0, 10), 0x99, event=1, raw=bytes(20))
    trace = saved(tmp_path, data)
    (probe,) = [event for event in events(trace) if event["fields"].get("event") == "test:probe"]
    assert ("mac" in probe["fields"]) == is_sound
    assert ("perf.undescribed_tracepoint" in problems(trace)) != is_sound


def test_what_else_a_sample_holds(tmp_path):
    everything = pd.ADDR | pd.READ | pd.BRANCHES | pd.USER_STACK | pd.WEIGHT | pd.DATA_SOURCE
    group_with_ids_and_a_time = 0b1101
    data = started(Event(sample_type=pd.USUAL | everything, read_format=group_with_ids_and_a_time))
    rest = data.words([1, 0x10, 0x20, 0, 8, 0, 8, 77, 0x42])
    data.sample(At(MS, 0, 10), G, counts=data.words([2, 999, 5, 1, 6, 2]), rest=rest)
    (sample,) = named("sample", saved(tmp_path, data))
    wanted = {"address": G + 1, "counts": [5, 6], "branches": [{"from": 0x10, "to": 0x20}]}
    assert sample["fields"].items() >= {**wanted, "weight": 77, "data_source": 0x42}.items()
    assert "not unwound" in problems(tmp_path / "perf.data")


def test_events_are_told_apart_by_an_id_in_the_middle(tmp_path):
    layout = pd.IP | pd.TID | pd.TIME | pd.ID | pd.CPU
    data = started(Event("cycles", sample_type=layout), Event("faults", sample_type=layout))
    for n in (1, 0):
        data.sample(At(MS - n, 0, 10), G, event=n)
    samples = named("sample", saved(tmp_path, data))
    assert [one["fields"]["event"] for one in samples] == ["faults", "cycles"]


def test_what_was_there_before_stands_at_the_start(tmp_path):
    data = started()
    data.comm(At(7 * MS, 1, 10), "renamed")
    found = [(one["ts"], one["name"], one["context"]) for one in events(saved(tmp_path, data))]
    assert found[:2] == [(7 * MS, "perf:comm", {}), (7 * MS, "perf:mmap", {})]
    assert found[2][2] == {"cpu": 1, "pid": 10, "tid": 10, "comm": "renamed"}


def test_samples_without_times_follow_the_order_of_the_file(tmp_path):
    data = started(Event(sample_type=pd.IP | pd.TID))
    for name in ("first", "second"):
        data.comm(At(pid=10), name)
        data.sample(At(pid=10), G)
    samples = named("sample", saved(tmp_path, data))
    assert [(one["ts"], one["context"]["comm"]) for one in samples] == [
        (None, "first"),
        (None, "second"),
    ]


def test_lost_records_are_a_gap_that_is_counted_once(tmp_path):
    data = profile(2)
    data.lost(At(2 * MS, 1), 40)
    data.side_band(13, At(), data.words([40]))  # The sum that perf adds as it ends.
    (gap,) = named("tracebraid:gap", "--strict", saved(tmp_path, data))
    assert (gap["ts"], gap["stream"], gap["fields"]["lost_events"]) == (2 * MS, "cpu1", 40)
    assert "40 records" in problems(tmp_path / "perf.data")


@pytest.mark.parametrize(
    ("content", "cause", "left"),
    [
        (lambda data: data.as_file(is_finished=False), "not finish", 10),
        (lambda data: data.as_file(is_finished=False)[:-9], "not finish", 9),
        (lambda data: data.as_file(is_finished=False) + bytes(5000), "not finish", 10),
        (lambda data: data.as_pipe()[:-9], "ends before", 9),
        (lambda data: data.as_file()[:-9], "sections", 10),
        (lambda data: data.as_pipe().replace(data.records[4], b"\xee" * 61), "no record", 9),
        (lambda data: data.as_pipe() + data.record(9, bytes(48)), "too short", 10),
        (lambda data: data.as_pipe() + data.record(81, b"no zstd"), "unpacked", 10),
    ],
)
def test_damage_costs_only_the_records_that_it_hits(tmp_path, content, cause, left):
    path = saved(tmp_path, content(profile(10)))
    samples = named("sample", path)
    assert len(samples) == left
    assert {one["fields"]["event"] for one in samples} == {"cpu-clock"}
    assert cause in problems(path, status=1)
    assert bool(named("tracebraid:gap", path)) == (cause != "sections")


@pytest.mark.parametrize("size", [8, 60, 120])
def test_a_cut_header_is_refused(tmp_path, size):
    assert "header" in run("print", saved(tmp_path, profile(1).as_file()[:size]), status=1).stderr


def test_a_tracepoint_of_a_killed_recording_keeps_its_bytes(tmp_path):
    data = started(Event("test:probe", 2, 7, pd.USUAL | pd.RAW))
    data.sample(At(MS, 0, 10), 1, raw=b"\1\2\3\4")
    path = saved(tmp_path, data.as_file(is_finished=False))
    assert named("tracepoint_7", path)[0]["fields"]["raw"] == "01020304"
    assert "shown as raw bytes" in problems(path, status=1)


def test_other_hardware_trace_is_named_and_the_rest_is_read(tmp_path):
    data = profile(3)
    data.records.insert(0, data.record(70, data.pack("II", 4, 0)))
    data.copy(0, bytes(24), cpu=0)
    data.sample(At(2 * MS, 0, 10), G)
    assert len(named("sample", "--strict", saved(tmp_path, data))) == 4
    assert "Arm SPE" in problems(tmp_path / "perf.data")


def test_dump_lists_the_records(tmp_path):
    lines = run("dump", saved(tmp_path, profile(1))).stdout.splitlines()
    assert lines[-1].endswith("  sample time=1000000 cpu=0 pid=10 tid=10 event=cpu-clock")


def test_a_special_character_is_escaped_wherever_it_is_in_a_name(tmp_path):
    spelt = {
        '"': '\\"',
        "\\": "\\\\",
        "\x1f": "\\x1f",
        "\x7f": "\\x7f",
        "\x85": "\\xc2\\x85",
        "": "",
    }
    places = [(before, after) for before in range(18) for after in (0, 2, 9)]
    names = [(" " * before, odd, "~" * after) for odd in spelt for before, after in places]
    data = Recording()
    for time, name in enumerate(names, start=1):
        data.comm(At(time, 0, 10), "".join(name))
    path = saved(tmp_path, data)
    assert [one["fields"]["comm"] for one in events(path)] == list(map("".join, names))
    for line, (before, odd, after) in zip(
        run("print", path).stdout.splitlines(), names, strict=True
    ):
        assert line.endswith(f'comm="{before}{spelt[odd]}{after}"')


def test_records_before_a_streams_first_event_are_lost_aloud_and_windows_agree(tmp_path):
    data = profile(10)
    stream = data.as_pipe()
    early = b"".join(data.records[-3:])
    path = saved(tmp_path, stream[:16] + early + stream[16 : -len(early)])
    samples = [event for event in events(path) if event["name"] == "sample"]
    assert len(samples) == 7
    assert "perf.bad_record" in run("check", path, status=1).stderr
    assert events(path, "--begin", samples[-1]["ts"]) == samples[-1:]
