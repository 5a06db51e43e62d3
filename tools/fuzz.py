"""Runs the built fuzz targets, seeded by tests/*/seeds.py, and prints what each one did."""

from __future__ import annotations

import argparse
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / ".cache" / "fuzz"
SUFFIX = "_fuzzer"


def write_seeds() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    for script in sorted(ROOT.glob("tests/*/seeds.py")):
        runpy.run_path(str(script))["write_seeds"](WORK / "seeds")


def fuzz(program: Path, seconds: int) -> bool:
    """Whether the target came through with no finding."""
    name = program.name.removesuffix(SUFFIX)
    corpus, log = WORK / "corpus" / name, WORK / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    flags = [f"-max_total_time={seconds}", "-timeout=25", "-max_len=16384", "-rss_limit_mb=2048"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [
                str(program),
                *flags,
                f"-artifact_prefix={WORK}/{name}-",
                corpus,
                WORK / "seeds" / name,
            ],
            stderr=output,
            stdout=subprocess.DEVNULL,
        )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    cost = f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU"
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", log.read_text(errors="replace"))
    if status != 0 or done is None:
        print(f"{name}: FINDING after {cost}, see {log}", flush=True)
        return False
    print(f"{name}: {done[1]} executions in {cost}, {done[2]} edges, no finding", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("jobs", type=int)
    parser.add_argument("seconds", type=int, nargs="?", default=600)
    parser.add_argument("targets", nargs="*", help="default: all")
    args = parser.parse_args()
    named = [args.build / "tests" / (name + SUFFIX) for name in args.targets]
    programs = named or sorted(args.build.glob(f"tests/*{SUFFIX}"))
    (WORK / "seeds").mkdir(parents=True, exist_ok=True)
    write_seeds()
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda program: fuzz(program, args.seconds), programs))
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
