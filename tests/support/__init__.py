"""What the end-to-end tests share: the program under test, the peers and the corpus."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRACEBRAID_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "tracebraid"
SHARED = Path(os.environ.get("TRACEBRAID_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
PERFETTO_SQL = ROOT / "tools" / "perfetto-sql"

needs_corpus = pytest.mark.needs_corpus  # See conftest.py.
needs_perfetto_sql = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("npm")), reason="perfetto-sql needs node and npm"
)


def needs_program(name):
    return pytest.mark.skipif(shutil.which(name) is None, reason=f"{name} is not installed")


def sweep(values, default):
    """Parameters of which only the first `default` run without `./dev test --all`."""
    later = [pytest.param(value, marks=pytest.mark.exhaustive) for value in values[default:]]
    return [*values[:default], *later]


def capped(*, memory_mib=None, file_bytes=None, descriptors=None):
    """A `preexec_fn` that sets these limits. ASan cannot start with a cap on memory."""
    limits = {
        resource.RLIMIT_AS: memory_mib and memory_mib << 20,
        resource.RLIMIT_FSIZE: file_bytes,
        resource.RLIMIT_NOFILE: descriptors,
    }

    def apply():
        for kind, limit in limits.items():
            if limit is not None:
                resource.setrlimit(kind, (limit, limit))

    return apply


def run(*arguments, status=0, text=True, timeout=300, **options):
    """Runs tracebraid and checks its exit status. `status` may also be a tuple of good ones."""
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=text, timeout=timeout, **options
    )
    good = status if isinstance(status, tuple) else (status,)
    assert result.returncode in good, f"exit status {result.returncode}: {result.stderr}"
    return result


def events(*arguments, synthetic=False, **options):
    """The output of `print --format jsonl`, without tracebraid's own events unless asked."""
    output = run("print", "--format", "jsonl", *arguments, text=False, **options).stdout
    parsed = map(json.loads, output.splitlines())
    return [event for event in parsed if synthetic or not event["name"].startswith("tracebraid:")]


def workload(name, *arguments, **options):
    """Runs a Python script of tools/workloads and returns what it printed."""
    command = [sys.executable, ROOT / "tools" / "workloads" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout
