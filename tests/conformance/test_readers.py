"""What every reader promises, whatever its format.

A format joins by a file `reader_samples.py` in a folder of tests, with a list SAMPLES of `Sample`.
"""

import json
import random
import re
import subprocess

import pytest
from support import BUILD, events, run
from support.samples import all_samples

CONTRACT = BUILD / "tests" / "conformance" / "reader_contract"
SAMPLES = all_samples()
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda s: s.write.__name__)
needs_contract = pytest.mark.skipif(not CONTRACT.exists(), reason="this build has no C++ tests")


def cut(data):
    return data[: len(data) * 4 // 5 + 1]


def overwritten(data):
    start, size = len(data) * 3 // 5, min(len(data) // 10, 5000)
    return data[:start] + random.Random(1).randbytes(size) + data[start + size :]


def write(sample, folder, damage=None):
    """The arguments that read the sample, after `damage` to its largest file."""
    path = sample.write(folder)
    if damage:
        files = [file for file in folder.rglob("*") if file.is_file()]
        largest = max(files, key=lambda file: file.stat().st_size)
        largest.write_bytes(damage(largest.read_bytes()))
    return [f"sample={path}", *sample.options]


def test_every_reader_has_a_sample():
    refusal = run("check", "x", "--input-format", "x=?", status=2).stderr
    readers = re.search("one of: (.*)", refusal)[1].split(", ")
    assert {sample.format for sample in SAMPLES} == set(readers)


@needs_contract
@each_sample
@pytest.mark.parametrize("damage", [None, cut, overwritten])
def test_spans_cover_rows_and_chunks_decode_alone_in_any_order(tmp_path, sample, damage):
    command = [CONTRACT, *write(sample, tmp_path, damage)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@each_sample
def test_output_is_the_same_for_any_threads_and_a_window_is_a_part_of_it(tmp_path, sample):
    arguments = write(sample, tmp_path)
    (source,) = json.loads(run("info", "--json", *arguments).stdout)["sources"]
    assert source["format"] == sample.format
    whole = events(*arguments, "--threads", 1)
    stated = ("--input-format", f"sample={sample.format}")
    assert events(*arguments, "--threads", 3, *stated) == whole

    timed = [event for event in whole if event["ts"] is not None]
    begin, end = timed[len(timed) // 2]["ts"], timed[len(timed) * 3 // 4]["ts"]
    window = events(*arguments, "--begin", begin, "--end", end)
    assert window == [event for event in timed if begin <= event["ts"] <= end]


@each_sample
@pytest.mark.parametrize("damage", [cut, overwritten])
def test_damage_gives_a_gap_and_a_message_and_spares_the_rest(tmp_path, sample, damage):
    if damage.__name__ in sample.unnoticed:
        pytest.skip("the format cannot tell")
    whole = events(*write(sample, tmp_path))
    arguments = write(sample, tmp_path, damage)
    found = [event["name"] for event in events(*arguments, synthetic=True)]
    assert "tracebraid:gap" in found
    assert len(found) > len(whole) // 2
    assert str(tmp_path) in run("check", *arguments, status=(0, 1)).stderr
