"""Each way to get tracebraid runs the demo's merge, outside the checkout.

Those that compile the project again are exhaustive. They share one
unoptimised build through ccache, where that is installed.
"""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from data.samples import DEMO, needs_duckdb
from support import BUILD, ROOT, needs_program, run

pytestmark = [needs_duckdb, pytest.mark.release_only]

CONSUMER = """#include <tracebraid/tracebraid.hpp>

int main(int argc, char** argv) {
  tracebraid::Options options;
  options.add({.path = argv[1]});
  const tracebraid::Timeline timeline(options);
  timeline.merge(argv[2]);
  for (int index = 3; index < argc; ++index) {
    timeline.merge(argv[index]);
  }
}
"""
UNOPTIMISED = [
    "-DCMAKE_BUILD_TYPE=None",
    "-DCMAKE_UNITY_BUILD=ON",
    "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
]


def call(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def check_merge(tmp_path):
    """Runs `command RIG OUT` on a copy of the demo, and compares OUT with the build's own."""
    rig = shutil.copytree(DEMO.parent, tmp_path / "demo") / DEMO.name
    run("merge", rig, "-o", tmp_path / "expected.pftrace")

    def check(*command, before_output=()):
        call(*command, rig, *before_output, "merged.pftrace", cwd=tmp_path)
        merged = (tmp_path / "merged.pftrace").read_bytes()
        assert merged == (tmp_path / "expected.pftrace").read_bytes()

    return check


@pytest.fixture
def shared_objects(tmp_path, monkeypatch):
    """Makes a build in a folder of its sources compile by the same commands as any other does.

    Make runs the compiler in each module's folder, and ccache makes the paths relative to that.
    """
    monkeypatch.setenv("CMAKE_GENERATOR", "Unix Makefiles")
    monkeypatch.setenv("CMAKE_ARGS", " ".join(UNOPTIMISED))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", shutil.which("ccache") or "")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def check_view(*command):
    """The command prints an address, serves the merged trace there, and ends."""
    quiet = {**os.environ, "BROWSER": "true"}
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, env=quiet) as server:
        try:
            trace = urlsplit(server.stdout.readline().decode().strip().split("url=")[1])
            with closing(HTTPConnection("127.0.0.1", trace.port)) as connection:
                connection.request("GET", trace.path)
                assert b"mcu" in connection.getresponse().read()
            assert server.wait(60) == 0
        finally:
            server.kill()


def check_program(prefix, check_merge):
    program = prefix / "bin" / "tracebraid"
    check_merge(program, "merge", before_output=["-o"])
    assert call(program, "query", "--format", "csv", "SELECT 42 n", DEMO) == "n\n42\n"
    check_view(program, "view", "--no-open", "--port", free_port(), DEMO)
    assert (prefix / "share/man/man1/tracebraid.1").read_text() == run("--manual").stdout
    assert (prefix / "share/bash-completion/completions/tracebraid").stat().st_size > 0


def build_consumer(folder, how_to_find, *options):
    folder.mkdir()
    (folder / "main.cpp").write_text(CONSUMER)
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        {how_to_find}
        add_executable(consumer main.cpp)
        target_link_libraries(consumer PRIVATE tracebraid::tracebraid)"""
    )
    call("cmake", "-S", folder, "-B", folder / "build", *options)
    call("cmake", "--build", folder / "build", "--target", "consumer")
    return folder / "build" / "consumer"


@pytest.fixture
def python(tmp_path):
    """That of a new, empty environment."""
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv" / "bin" / "python"


def call_backend(function, *paths):
    script = (
        f"import sys, pathlib, build_backend as b; b.{function}(*map(pathlib.Path, sys.argv[1:]))"
    )
    call(sys.executable, "-c", script, *paths, cwd=ROOT / "python")


def check_pip_install(python, source, tmp_path, check_merge):
    call(python, "-m", "pip", "install", "--no-index", source)
    script = "import sys, tracebraid; tracebraid.open(sys.argv[1]).merge(sys.argv[2])"
    check_merge(python, "-I", "-c", script)
    call(python, "-I", "-c", script, DEMO, tmp_path / "events.parquet")
    script = f"import tracebraid; v = tracebraid.open({str(DEMO)!r}).view(port={free_port()})"
    check_view(python, "-I", "-c", script + "; print(v.address, flush=True); v.wait()")


def test_install_and_find_package(tmp_path, check_merge):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    check_program(tmp_path / "prefix", check_merge)
    found = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    consumer = build_consumer(tmp_path / "app", "find_package(tracebraid REQUIRED)", found)
    check_merge(consumer)
    call(consumer, DEMO, tmp_path / "again.pftrace", tmp_path / "through_duckdb.parquet")


def test_nothing_is_installed_without_duckdb(tmp_path):
    call("cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DTRACEBRAID_DUCKDB_DIR={tmp_path}")
    install = ["cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix"]
    refusal = subprocess.run(install, capture_output=True, text=True)
    assert refusal.returncode != 0 and "TRACEBRAID_BUNDLE_DUCKDB=OFF" in refusal.stderr
    assert not (tmp_path / "prefix").exists()


def test_no_wheel_is_written_without_duckdb(tmp_path):
    (tmp_path / "libduckdb.so").symlink_to("never fetched")
    with pytest.raises(AssertionError, match="TRACEBRAID_BUNDLE_DUCKDB=OFF"):
        call_backend("write_wheel", tmp_path, tmp_path)
    assert not list(tmp_path.glob("*.whl"))


def test_a_wheel_of_this_build(python, tmp_path, check_merge):
    pytest.importorskip("tracebraid._core")
    call_backend("write_wheel", BUILD / "python" / "tracebraid", tmp_path)
    [wheel] = tmp_path.glob("tracebraid-*.whl")
    check_pip_install(python, wheel, tmp_path, check_merge)


@pytest.mark.exhaustive
def test_a_wheel_from_the_source_archive(python, tmp_path, check_merge, shared_objects):
    call_backend("build_sdist", tmp_path)
    [archive] = tmp_path.glob("tracebraid-*.tar.gz")
    call(python, "-m", "pip", "wheel", "--no-index", "--no-cache-dir", archive, cwd=tmp_path)
    [wheel] = tmp_path.glob("tracebraid-*.whl")
    check_pip_install(python, wheel, tmp_path, check_merge)


@pytest.mark.exhaustive
@needs_program("dpkg-shlibdeps")
def test_debian_package(tmp_path, check_merge):
    call("cpack", "-B", tmp_path, cwd=BUILD)
    [package] = tmp_path.glob("tracebraid_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    libraries = ["archive", "cctz", "cpp-httplib", "dw", "re2", "simdjson", "traceevent"]
    assert [name for name in libraries if f"lib{name}" not in depends] == []
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    check_program(tmp_path / "root" / "usr", check_merge)


@pytest.mark.exhaustive
def test_fetch_content_from_git(tmp_path, check_merge, shared_objects):
    # To share objects it builds in a folder of the sources, which must be one that cloning makes.
    fetch = f"""include(FetchContent)
        FetchContent_Declare(tracebraid GIT_REPOSITORY {ROOT.as_uri()}
                             GIT_TAG {call("git", "rev-parse", "HEAD", cwd=ROOT).strip()}
                             SOURCE_DIR {tmp_path}/fetched BINARY_DIR {tmp_path}/fetched/tools)
        FetchContent_MakeAvailable(tracebraid)"""
    check_merge(build_consumer(tmp_path / "app", fetch, *UNOPTIMISED))


@pytest.mark.exhaustive
def test_pip_install_from_git(python, tmp_path, check_merge, shared_objects):
    check_pip_install(python, f"git+{ROOT.as_uri()}", tmp_path, check_merge)
