"""The index makes a second run faster, and changes nothing else."""

import json
import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CORPUS, PROGRAM, ROOT, needs_corpus, run, sweep
from support.ctf_traces import packet, packet_metadata, write
from support.samples import all_samples

MERGE = ("merge", "-o")
SLICES = ("query", "--format=csv", "FROM slices")
COMMANDS = [
    ("print", "--format=jsonl"),
    MERGE,
    SLICES,
    ("query", "--format=csv", "SELECT ts, dur, name FROM slices"),
    ("query", "--format=csv", "FROM messages"),
    ("info", "--json"),
    ("clocks", "--json"),
    ("check",),
    ("profile", "--format=folded"),
    ("coverage", "--format=lcov"),
    ("explain", "--json", "--slice=*"),
]
SAMPLES = all_samples()
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda s: s.write.__name__)


class Cache:
    """Runs commands with an index of every input, however small."""

    def __init__(self, folder):
        self.home = folder
        self.settings = {
            "XDG_CACHE_HOME": str(folder),
            "TRACEBRAID_CACHE_FROM": "0",
            "TRACEBRAID_CACHE_LIMIT": str(1 << 30),
        }

    def files(self):
        return sorted(self.home.glob("tracebraid/*"))

    def answer(self, command, *arguments):
        """All that a user sees of a run."""
        output = self.home / f"{os.urandom(4).hex()}.pftrace"
        words = [*command, output] if command[-1] == "-o" else command
        environment = os.environ | self.settings
        result = run(*words, *arguments, status=(0, 1, 2), text=False, env=environment)
        written = output.read_bytes() if output.exists() else None
        output.unlink(missing_ok=True)
        messages = result.stderr.replace(bytes(output), b"OUTPUT")
        return result.returncode, result.stdout, messages, written

    def assert_harmless(self, command, *arguments):
        expected = self.answer(command, *arguments, "--no-cache")
        assert self.answer(command, *arguments) == expected, (command, arguments)


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    return Cache(tmp_path / "cache")


def settle():
    time.sleep(0.03)  # A file that has just changed gets no index.


def written(sample, tmp_path):
    """The arguments that read the sample, and its largest file."""
    folder = tmp_path / "input"
    folder.mkdir()
    arguments = [f"sample={sample.write(folder)}", *sample.options]
    settle()
    files = [file for file in folder.rglob("*") if file.is_file()]
    return arguments, max(files, key=lambda file: file.stat().st_size)


@pytest.fixture
def soc(tmp_path):
    """A rig with Perfetto, CoreSight, CTF and matched messages."""
    shutil.copytree(ROOT / "examples" / "soc", tmp_path / "soc")
    settle()
    return tmp_path / "soc" / "rig.toml"


def random_windows(rng, arguments, count):
    info = json.loads(run("info", "--json", *arguments).stdout)
    if info["begin"] is None:
        return [()]
    windows = []
    for _ in range(count):
        begin = rng.randint(info["begin"], info["end"])
        length = int((info["end"] - info["begin"]) * rng.choice([0.001, 0.03, 0.3]))
        windows.append(("--begin", begin, "--end", begin + length))
    return windows


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_command_gives_the_same_bytes(cache, soc, command):
    for window in [(), (), *random_windows(random.Random(1), [soc], 2)]:
        cache.assert_harmless(command, soc, *window)
    assert cache.files()


@pytest.mark.release_only
@pytest.mark.parametrize("seed", sweep(range(5), 1))
@each_sample
def test_any_questions_while_the_input_grows_and_changes(cache, tmp_path, sample, seed):
    rng = random.Random(seed)
    arguments, largest = written(sample, tmp_path)
    whole, stamp = largest.read_bytes(), largest.stat()
    windows = [(), *random_windows(rng, arguments, 3)]
    at = rng.randrange(len(whole) // 3, len(whole) * 2 // 3)
    changed = whole[:at] + rng.randbytes(16) + whole[at + 16 :]
    for content in (whole[: len(whole) * 2 // 3], whole, changed):
        largest.write_bytes(content)
        os.utime(largest, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        settle()
        for command in [*COMMANDS[:3], *rng.sample(COMMANDS, 2)]:
            cache.assert_harmless(command, *arguments, *rng.choice(windows))


@pytest.mark.parametrize(
    "option",
    [
        ("--reference", "mcu"),
        ("--max-wander", "5"),
        ("--source", "mcu"),
        ("--event", "call"),
        ("--frequency", "soc=25MHz"),
    ],
    ids=lambda option: option[0],
)
@pytest.mark.slow
def test_what_was_kept_for_other_options_is_not_used(cache, soc, option):
    cache.answer(SLICES, soc)
    cache.assert_harmless(SLICES, soc, *option)


@pytest.mark.slow
def test_a_changed_image_gives_its_own_names(cache, soc):
    before = cache.answer(SLICES, soc)
    image = soc.with_name("motor.elf")
    image.write_bytes(image.read_bytes().replace(b"motor_sort", b"motor_rank"))
    settle()
    cache.assert_harmless(SLICES, soc)
    assert b"motor_sort" in before[1] and b"motor_rank" in cache.answer(SLICES, soc)[1]


@pytest.mark.parametrize("seed", sweep(range(20), 2))
@pytest.mark.parametrize("question", [(SLICES,), (MERGE, "--begin", "+1s", "--end", "+1.1s")])
@pytest.mark.slow
def test_a_damaged_index_equals_none(cache, soc, question, seed):
    rng = random.Random(seed)
    expected = cache.answer(*question, soc)
    for file in cache.files():
        data = bytearray(file.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        file.write_bytes(data[: rng.choice([len(data), rng.randrange(len(data))])])
    assert cache.answer(*question, soc) == expected


@pytest.mark.slow
def test_runs_at_once_share_a_folder(cache, soc):
    expected = cache.answer(SLICES, soc, "--no-cache")
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: cache.answer(SLICES, soc), range(6)))
    assert answers == [expected] * 6
    assert {file.suffix for file in cache.files()} == {".tracebraid-index"}


@pytest.mark.slow
def test_a_second_run_reads_the_index_and_writes_none(cache, soc):
    cache.answer(SLICES, soc)
    first = {file: file.stat() for file in cache.files()}
    settle()
    cache.answer(SLICES, soc)
    assert {file: file.stat().st_ino for file in cache.files()} == {
        file: status.st_ino for file, status in first.items()
    }
    largest = max(first, key=lambda file: first[file].st_size)
    assert largest.stat().st_mtime_ns > first[largest].st_mtime_ns  # It marks the last use.


@pytest.mark.slow
def test_no_cache_writes_nothing_and_the_limit_holds(cache, soc):
    cache.answer(SLICES, soc, "--no-cache")
    assert cache.files() == []
    cache.answer(SLICES, soc)
    limit = sum(file.stat().st_size for file in cache.files()) // 2
    cache.settings["TRACEBRAID_CACHE_LIMIT"] = str(limit)
    cache.assert_harmless(SLICES, soc, "--reference", "mcu")
    assert 0 < sum(file.stat().st_size for file in cache.files()) <= limit


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_or_that_others_can_is_not_used(cache, soc):
    folder = cache.home / "tracebraid"
    folder.write_text("a file in its place")
    cache.assert_harmless(SLICES, soc)
    folder.unlink()
    folder.mkdir()
    folder.chmod(0o777)
    cache.assert_harmless(SLICES, soc)
    assert cache.files() == []


@pytest.mark.release_only
@pytest.mark.parametrize("threads", [1, 4])
def test_decoders_begin_where_an_earlier_run_left_their_state(cache, soc, threads):
    """The buffer is long enough for many pieces, which spare threads decode ahead."""
    buffer = soc.parent / "soc" / "etb.bin"
    buffer.write_bytes(buffer.read_bytes() * 30)
    settle()
    arguments = [buffer.parent, "--threads", threads]
    cache.assert_harmless(("check",), *arguments)
    for window in random_windows(random.Random(threads), arguments, 6):
        cache.assert_harmless(COMMANDS[0], *arguments, *window)


def assert_windows_go_on_from_each_other(cache, *arguments):
    """The second goes on from the first, the third lies between them, and the last is a repeat."""
    windows = sorted(random_windows(random.Random(2), arguments, 3))
    for window in (windows[0], windows[-1], windows[len(windows) // 2]):
        cache.assert_harmless(MERGE, *arguments, *window)
    kept = {file: file.stat().st_ino for file in cache.files()}
    cache.answer(MERGE, *arguments, *windows[-1])
    assert {file: file.stat().st_ino for file in cache.files()} == kept


@each_sample
def test_merged_windows_go_on_from_each_other(cache, tmp_path, sample):
    assert_windows_go_on_from_each_other(cache, *written(sample, tmp_path)[0])


@pytest.mark.slow
def test_merged_windows_of_a_rig_with_declarations(cache, soc):
    soc.write_text(soc.read_text() + '[[counter]]\nevent = "call"\nvalue = "no_such"\n')
    settle()
    assert_windows_go_on_from_each_other(cache, soc)
    assert b"no_such" in cache.answer(MERGE, soc, "--begin", "+2s")[2]


def bytes_read(cache, *words):
    """By the program: the shell's count includes the children that it has waited for."""
    script = '"$@" >/dev/null 2>&1; sed -n "s/^rchar: //p" /proc/$$/io'
    command = ["sh", "-c", script, "sh", PROGRAM, *map(str, words)]
    return int(subprocess.check_output(command, env=os.environ | cache.settings))


def long_ctf_trace(folder):
    events = [(1000 * n, n) for n in range(1, 800_001)]
    packets = (packet(events[n * 4000 : (n + 1) * 4000], n, size=36_864) for n in range(200))
    return write(folder, packet_metadata(), stream=b"".join(packets))


def long_perfetto_trace(folder):
    run("merge", long_ctf_trace(folder / "ctf"), "-o", folder / "long.pftrace")
    return folder / "long.pftrace"


@pytest.mark.release_only
@pytest.mark.parametrize("record", [long_ctf_trace, long_perfetto_trace])
def test_a_second_window_reads_little_more_than_itself(cache, tmp_path, record):
    trace = record(tmp_path / "input")
    settle()
    info = json.loads(run("info", "--json", trace).stdout)

    def read_for_window_at(percent):
        begin = info["begin"] + (info["end"] - info["begin"]) * percent // 100
        window = ("--begin", begin, "--end", begin + 100_000)
        return bytes_read(cache, *MERGE, tmp_path / "out.pftrace", trace, *window)

    assert read_for_window_at(95) > 2 * read_for_window_at(80)


REAL_TRACES = [
    *sorted(CORPUS.glob("ctf/valid/*")),
    *sorted(CORPUS.glob("perfetto/real/*.pftrace*")),
    *sorted(snapshot.parent for snapshot in CORPUS.glob("coresight/**/snapshot.ini")),
]


@needs_corpus
@pytest.mark.exhaustive
@pytest.mark.parametrize("trace", REAL_TRACES, ids=lambda path: path.name)
def test_windows_of_real_traces(cache, trace):
    for window in [(), *random_windows(random.Random(1), [trace], 2)]:
        for command in COMMANDS[:3]:
            cache.assert_harmless(command, trace, *window)
    assert_windows_go_on_from_each_other(cache, trace)
