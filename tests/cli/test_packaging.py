"""Traces as people save and send them."""

import gzip
import io
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from support import capped, events, needs_program, run
from support.notes_trace import write_notes


@pytest.fixture
def trace(tmp_path):
    return write_notes(tmp_path / "größe eins", range(1000, 51_000, 10), b"a note", streams=2)


def same_events(trace, path, **options):
    return events(f"t={path}", **options) == events(f"t={trace}")


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archives_are_told_by_content(trace, tmp_path, form):
    archive = shutil.make_archive(tmp_path / "packed", form, tmp_path, trace.name)
    os.rename(archive, tmp_path / "download")
    assert same_events(trace, tmp_path / "download")
    assert run("check", tmp_path / "download").stderr == ""


@needs_program("zstd")
def test_zstd(trace, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "tar", trace)
    subprocess.run(["zstd", "-q", archive], check=True)
    assert same_events(trace, archive + ".zst")


def test_standard_input_and_scratch_is_removed(trace, tmp_path):
    with open(shutil.make_archive(tmp_path / "packed", "gztar", trace), "rb") as archive:
        data = archive.read()
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert same_events(trace, "-", input=data, env={**os.environ, "TMPDIR": str(scratch)})
    assert list(scratch.iterdir()) == []
    assert events("-", input=data)[0]["source"] == "stdin"


def test_files_compressed_one_by_one_and_a_copy_beside_its_original(trace, tmp_path):
    packed = shutil.copytree(trace, tmp_path / "packed")
    (packed / "metadata.gz").write_bytes(gzip.compress((trace / "metadata").read_bytes()))
    (packed / "stream0.xz").write_bytes(lzma.compress((trace / "stream0").read_bytes()))
    (packed / "metadata").unlink()
    (packed / "stream0").unlink()
    assert same_events(trace, packed)
    (packed / "stream1.gz").write_bytes(gzip.compress((trace / "stream1").read_bytes()))
    assert same_events(trace, packed)


def test_the_metadata_file_stands_for_its_folder(trace):
    assert events(trace / "metadata") == events(trace)
    assert events("metadata", cwd=trace) == events(trace)
    assert events(".", cwd=trace)[0]["source"] == trace.name


def test_litter_and_link_loops_change_nothing(trace, tmp_path):
    messy = shutil.copytree(trace, tmp_path / "messy" / "trace").parent
    (messy / "trace" / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    shutil.copytree(trace, messy / "__MACOSX" / "trace")
    archive = shutil.make_archive(tmp_path / "packed", "zip", messy)
    (messy / "trace" / "up").symlink_to("..")
    (messy / "again").symlink_to("trace")
    for path in [messy, archive]:
        assert same_events(trace, path)
        assert run("check", path).stderr == ""


def test_a_stray_file_is_named_and_skipped(trace, tmp_path):
    folder = shutil.copytree(trace, tmp_path / "run" / "trace").parent
    (folder / "notes.txt").write_text("second try\n")
    assert same_events(trace, folder)
    assert "run: skipped notes.txt: it is text" in run("check", folder).stderr


def test_a_cut_gzip_gives_every_event_that_zlib_can_reach(tmp_path):
    trace = write_notes(tmp_path / "trace", range(1000, 51_000, 10))
    stream = trace / "stream0"
    cut = gzip.compress(stream.read_bytes())[:-3000]
    stream.unlink()
    (trace / "stream0.gz").write_bytes(cut)
    readable = len(zlib.decompressobj(31).decompress(cut)) // 25
    assert 0 < readable < 5000
    assert len(events(trace)) == readable
    assert f"stream0.gz, offset {len(cut)}: cannot unpack" in run("check", trace, status=1).stderr


def test_a_cut_tar_gives_the_events_before_the_cut(tmp_path):
    trace = write_notes(tmp_path / "trace", range(1000, 51_000, 10))
    archive = shutil.make_archive(tmp_path / "packed", "tar", trace)
    with tarfile.open(archive) as tar:
        start = tar.getmember("./stream0").offset_data
    os.truncate(archive, start + 25 * 1234 + 3)
    assert len(events(archive)) == 1234


def test_a_sparse_member_keeps_its_holes(tmp_path):
    trace = write_notes(tmp_path / "trace", [0])  # An event of 25 zero bytes.
    os.truncate(trace / "stream0", 25 * 4096)
    with open(trace / "stream0", "ab") as stream:
        stream.write(bytes(8) + b"\7" + bytes(16))
    subprocess.run(["tar", "--sparse", "-cf", "packed.tar", "trace"], cwd=tmp_path, check=True)
    assert same_events(trace, tmp_path / "packed.tar")
    assert events(trace)[-1]["ts"] == 7


def test_an_archive_cannot_write_outside_the_scratch_folder(trace, tmp_path):
    scratch = tmp_path / "a" / "scratch"
    scratch.mkdir(parents=True)
    with tarfile.open(tmp_path / "evil.tar", "w") as tar:
        tar.add(trace, "trace")
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a")
        tar.addfile(link)
        for name in ["../../escaped", str(tmp_path / "a" / "escaped"), "link/escaped"]:
            member = tarfile.TarInfo(name)
            member.size = 1
            tar.addfile(member, io.BytesIO(b"x"))
    assert same_events(trace, tmp_path / "evil.tar", env={**os.environ, "TMPDIR": str(scratch)})
    assert list((tmp_path / "a").rglob("*")) == [scratch]


@pytest.mark.release_only
def test_a_compression_bomb_is_refused_in_little_memory(tmp_path):
    block = gzip.compress(b"\n" * (64 << 20))
    (tmp_path / "bomb").write_bytes(gzip.compress(block * 1000))

    cap = capped(memory_mib=512)
    refused = run("check", tmp_path / "bomb", "--threads", 1, status=1, preexec_fn=cap, timeout=60)
    assert "expands past the limit" in refused.stderr


def test_endless_nesting_is_refused(tmp_path):
    data = b"x"
    for _ in range(8):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("inner", data)
        data = buffer.getvalue()
    (tmp_path / "nest").write_bytes(data)
    assert "layers deep" in run("check", tmp_path / "nest", status=1).stderr


@pytest.mark.parametrize(
    "content, named",
    [
        (b"", "empty"),
        (b"PERFILE2" + bytes(100), "perf.data"),
        (b"\x7fELF" + bytes(100), "--image"),
        (b'{"settings": []}', "JSON"),
        (b"\n\nsome notes\n", "text"),
        (b"TRACE:\nx\x9c" + bytes(100), "atrace"),
        (b"\xc1\x1f\xfc\xc1" + bytes(100), "--metadata"),
    ],
)
def test_a_foreign_file_is_named_for_what_it_is(tmp_path, content, named):
    (tmp_path / "file").write_bytes(content)
    assert named in run("print", tmp_path / "file", status=1).stderr
