"""A time counts only if the answer is the peer's."""

from __future__ import annotations

import hashlib
import re
import subprocess
import zlib
from io import BufferedReader
from pathlib import Path

from inputs import PROGRAM


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def digest_of(*command: object, output: Path | None = None) -> str:
    """Of what it prints, and of the file that it writes if it does."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert isinstance(process.stdout, BufferedReader)
        digest = hashlib.file_digest(process.stdout, "sha256")
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, words)
    if output is not None and output.exists():
        digest.update(output.read_bytes())
        output.unlink()
    return digest.hexdigest()


def sum_of_lines(*command: object) -> int:
    """Equal for the same lines in any order, since events of equal time may come in another.

    Quoted text does not count, because for an empty one babeltrace2 repeats an earlier event's.
    """
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        return sum(zlib.crc32(b"".join(line.split(b'"')[::2])) for line in process.stdout)


def last_number(*command: object) -> int:
    return int(re.findall(r"\d+", output_of(*command))[-1])


def total_of(trace: Path, what: str) -> int:
    """The number of events or instructions that `check` prints."""
    [total] = re.findall(rf"([\d,]+) {what}", output_of(PROGRAM, "check", trace))
    return int(total.replace(",", ""))


def require_equal(ours: int | str, theirs: int | str, trace: Path) -> None:
    if ours != theirs:
        raise SystemExit(f"{trace}: our answer is {ours}, and should be {theirs}")
