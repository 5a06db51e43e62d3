"""What one would write instead: `re_loop.py KIND FILE` gets each event's time and fields."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

CLOCK = r"(\d\d):(\d\d):(\d\d)\.(\d{3})"
LOG_PATTERNS = {
    "logcat": rf"\d\d-\d\d {CLOCK} +(\d+) +(\d+) (\w) (\S*) *: (.*)",
    "Zephyr": rf"\[{CLOCK},\d+\] (?:\x1b\[[\d;]*m)?<(\w+)> (\S+): ([^\x1b]*)",
}


def read_vcd(lines: Iterable[str]) -> tuple[int, int]:
    match = re.compile(r"#(\d+)|([01xz]|b[01xz]+ )(\S+)").match
    values: dict[str, str] = {}
    count = time = 0
    for line in lines:
        if found := match(line):
            stamp, value, code = found.groups()
            if stamp:
                time = int(stamp)
            elif values.get(code) != value:
                values[code] = value
                count += 1
    return count, time


def read_dmesg(lines: Iterable[str]) -> tuple[int, int]:
    match = re.compile(r"\[ *(\d+)\.(\d{6})\] (.*)").match
    count = time = 0
    for line in lines:
        if found := match(line):
            seconds, micros, _ = found.groups()
            time = int(seconds) * 10**6 + int(micros)
            count += 1
    return count, time


def read_log(lines: Iterable[str], pattern: str) -> tuple[int, int]:
    match = re.compile(pattern).match
    count = time = 0
    for line in lines:
        if found := match(line):
            hours, minutes, seconds, millis, *_ = found.groups()
            time = ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(millis)
            count += 1
    return count, time


def main() -> None:
    kind, path = sys.argv[1:]
    with open(path) as lines:
        if kind in LOG_PATTERNS:
            print(*read_log(lines, LOG_PATTERNS[kind]))
        else:
            print(*{"VCD": read_vcd, "dmesg": read_dmesg}[kind](lines))


if __name__ == "__main__":
    main()
