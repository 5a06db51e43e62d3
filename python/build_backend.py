"""Builds the wheel with CMake (PEP 517). It needs no Python package, so pip needs no index.

CMAKE_ARGS adds options to the configure step. CMAKE_BUILD_PARALLEL_LEVEL limits the jobs.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml", "tools/fetch-duckdb"]
SOURCES += ["cmake", "examples", "include", "python", "src"]


def version() -> str:
    return str(re.findall(r"^ +VERSION (\S+)$", (ROOT / "CMakeLists.txt").read_text(), re.M)[0])


def metadata() -> bytes:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {version()}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, requirements in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"' for each in requirements]
    readme: Path = ROOT / project["readme"]
    return "\n".join([*lines, "", ""]).encode() + readme.read_bytes()


def wheel_tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{python}-{python}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"


def require_duckdb(package: Path) -> None:
    """The build links to DuckDB unless it was told to go without. That link must not dangle."""
    link = package / "libduckdb.so"
    if link.is_symlink() and not link.exists():
        sys.exit(
            f"SQL and Parquet need DuckDB, and {link.readlink()} is missing. Install npm, with "
            "which it is fetched, or set CMAKE_ARGS=-DTRACEBRAID_BUNDLE_DUCKDB=OFF to go without."
        )


def compile_package(build: Path) -> Path:
    options = [
        "-DTRACEBRAID_PYTHON=ON",
        "-DTRACEBRAID_INSTALL=OFF",
        "-DCMAKE_UNITY_BUILD=ON",
        "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
        f"-DPython_EXECUTABLE={sys.executable}",
        *shlex.split(os.environ.get("CMAKE_ARGS", "")),
    ]
    if "CMAKE_GENERATOR" not in os.environ and shutil.which("ninja"):
        options.insert(0, "-GNinja")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    subprocess.run(["cmake", "-S", ROOT, "-B", build, *options], check=True)
    package = build / "python" / "tracebraid"
    if (package / "libduckdb.so").resolve().is_relative_to((ROOT / ".cache").resolve()):
        subprocess.run([ROOT / "tools" / "fetch-duckdb"])
    require_duckdb(package)  # Before the minutes of compiling.
    subprocess.run(["cmake", "--build", build, "-t", "tracebraid_python", "-j", jobs], check=True)
    return package


def write_wheel(package: Path, folder: Path) -> str:
    """Packs the files of `package`, with links followed."""
    require_duckdb(package)
    info = f"tracebraid-{version()}.dist-info"
    files = {
        f"tracebraid/{path.name}": path.read_bytes()
        for path in sorted(package.iterdir())
        if path.is_file()
    }
    if (licence := (package / "libduckdb.so").resolve().with_name("LICENSE")).is_file():
        files[f"{info}/LICENSE.duckdb"] = licence.read_bytes()
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: tracebraid\nRoot-Is-Purelib: false\nTag: {wheel_tag()}\n"
    ).encode()
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    name = f"tracebraid-{version()}-{wheel_tag()}.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)  # With a fixed date, so that the bytes are repeatable.
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    # Beside the sources, their relative paths are the same each time, which ccache needs.
    with tempfile.TemporaryDirectory(prefix="build-wheel-", dir=ROOT) as build:
        return write_wheel(compile_package(Path(build)), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"tracebraid-{version()}"
    with tarfile.open(Path(sdist_directory) / f"{stem}.tar.gz", "w:gz") as archive:
        for name in SOURCES:
            archive.add(
                ROOT / name,
                f"{stem}/{name}",
                filter=lambda entry: None if "__pycache__" in entry.name else entry,
            )
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return f"{stem}.tar.gz"
