"""Archives and compressed files lose nothing, and their faults are found and named once."""

import gzip
import lzma
import os
import shutil
import subprocess
import tarfile

import pytest
from support import events, needs_program, run
from support.notes_trace import write_notes


@pytest.fixture
def trace(tmp_path):
    return write_notes(tmp_path / "run" / "trace", range(1000, 51_000, 10), b"a note")


@pytest.fixture
def tar(trace, tmp_path):
    """Its end marker lies far before its end, as with tar's --blocking-factor."""
    path = tmp_path / "packed.tar"
    shutil.make_archive(tmp_path / "packed", "tar", trace)
    os.truncate(path, path.stat().st_size + 300 * 1024)
    return path


def piped(command, data):
    return subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("compress", "checksum_at"),
    [
        (gzip.compress, -6),
        (lambda data: lzma.compress(data, preset=0), -28),
        pytest.param(lambda data: piped("zstd", data), -2, marks=needs_program("zstd")),
    ],
    ids=["gzip", "xz", "zstd"],
)
def test_a_wrong_checksum_after_the_end_of_a_tar_fails_check(tar, compress, checksum_at):
    packed = bytearray(compress(tar.read_bytes()))
    tar.write_bytes(packed)
    assert run("check", tar).stderr == ""
    packed[checksum_at] ^= 1
    tar.write_bytes(packed)
    checked = run("check", tar, status=1)
    assert "cannot unpack all of it" in checked.stderr
    assert checked.stdout.startswith("5000 events")


@needs_program("zstd")
@pytest.mark.parametrize("command", ["pzstd -p1", "zstd --long=28", "zstd --long=31"])
def test_every_kind_of_zstd(trace, tar, command):
    tar.write_bytes(piped(command, tar.read_bytes()))
    assert events(f"t={tar}") == events(f"t={trace}")


def test_archives_joined_with_cat_are_all_read(trace, tar, tmp_path):
    write_notes(tmp_path / "more" / "second", [1, 2, 3], clock=2)
    with open(shutil.make_archive(tmp_path / "more", "tar", tmp_path / "more"), "rb") as second:
        tar.write_bytes(tar.read_bytes() + second.read())
    assert len(events(tar)) == 5003


@pytest.mark.parametrize("form", ["tar", "zip"])
def test_links_inside_an_archive_are_followed(trace, tmp_path, form):
    expected = [event["ts"] for event in events(trace)]
    top = trace.parent
    (top / "z-store").mkdir()
    (trace / "metadata").rename(top / "z-store" / "tsdl")
    (top / "shared").symlink_to("z-store")
    (top / "current").symlink_to("shared/tsdl")
    (trace / "metadata").symlink_to("../current")
    (top / "loop").symlink_to("loop")
    (top / "elsewhere").symlink_to("../../other/trace")
    archive = tmp_path / f"packed.{form}"
    if form == "zip" and not shutil.which("zip"):
        pytest.skip("zip is not installed")
    command = ["tar", "-cf"] if form == "tar" else ["zip", "-qry"]
    subprocess.run([*command, archive, "."], cwd=top, check=True)
    assert [event["ts"] for event in events(archive)] == expected
    warnings = run("check", archive).stderr
    assert "elsewhere is a link to ../../other/trace, which is not in the archive" in warnings
    assert warnings.count("is a link") == 2


@pytest.mark.parametrize(("size", "named"), [(50_000, "zero bytes"), (0, "empty")])
def test_a_sound_gzip_of_nothing_is_not_called_damaged(tmp_path, size, named):
    (tmp_path / "dump.gz").write_bytes(gzip.compress(bytes(size)))
    message = run("print", tmp_path / "dump.gz", status=1).stderr
    assert named in message and "damaged" not in message


def test_a_compressed_stream_may_begin_with_zeros(tmp_path):
    trace = write_notes(tmp_path / "trace", [0])  # An event of 25 zero bytes.
    (trace / "stream0").write_bytes(gzip.compress(bytes(25 * 100) + bytes(8) + b"\7" + bytes(16)))
    assert [event["ts"] for event in events(trace)] == [0] * 100 + [7]


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_cut_archive_gets_one_warning_that_names_the_member(trace, tmp_path, mode):
    with tarfile.open(tmp_path / "packed", mode) as archive:
        archive.add(trace, "trace")
    os.truncate(tmp_path / "packed", (tmp_path / "packed").stat().st_size // 2)
    [warning] = run("print", tmp_path / "packed").stderr.splitlines()
    assert "(in trace/stream0)" in warning
    assert events(tmp_path / "packed", synthetic=True)[-1]["name"] == "tracebraid:gap"
