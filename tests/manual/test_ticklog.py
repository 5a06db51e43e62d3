"""The reader of docs/guides/writing-a-reader.md keeps the promises that the guide asks for."""

import json
import subprocess
import sys

import pytest
from support import BUILD, ROOT

PROGRAM, CONTRACT = BUILD / "tracebraid-ticklog", BUILD / "ticklog-contract"
JOBS = 3600  # 8,400 records, which make two chunks.
SECOND_CHUNK = 12 + 8192 * 16

pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="this build has no C++ tests")


@pytest.fixture
def sample(tmp_path):
    path = tmp_path / "board.tlog"
    script = ROOT / "tests" / "manual" / "ticklog" / "make-sample"
    subprocess.run([sys.executable, script, path, str(JOBS)], check=True)
    return path


def call(*command):
    return subprocess.run(command, capture_output=True, text=True)


def test_damage_at_the_edge_of_a_chunk_and_a_cut_cost_one_record_each(sample):
    data = bytearray(sample.read_bytes()[:-5])
    data[SECOND_CHUNK] ^= 0xFF
    sample.write_bytes(data)
    contract = call(CONTRACT, sample)
    assert (contract.returncode, contract.stdout) == (0, ""), contract.stderr

    printed = call(PROGRAM, "print", "--format", "jsonl", sample)
    events = [json.loads(line) for line in printed.stdout.splitlines()]
    gaps = [place for place, event in enumerate(events) if event["name"] == "tracebraid:gap"]
    assert (len(events), gaps) == (8400, [8192, 8399])
    assert events[8192]["ts"] == events[8191]["ts"]
    assert f"offset {SECOND_CHUNK}" in printed.stderr and "[ticklog.bad_record]" in printed.stderr


def test_a_cut_header_is_refused(sample):
    sample.write_bytes(sample.read_bytes()[:10])
    result = call(PROGRAM, "check", sample)
    assert result.returncode == 1 and "no tick rate" in result.stderr
