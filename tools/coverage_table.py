"""Prints how many of the lines of each module ran, from the LCOV file of `./dev coverage`."""

import re
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    lines: Counter[str] = Counter()
    ran: Counter[str] = Counter()
    for record in Path(sys.argv[1]).read_text().split("end_of_record"):
        if module := re.search(r"^SF:.*/(src/(?:formats/)?\w+)/", record, re.M):
            counts = re.findall(r"^DA:\d+,(\d+)", record, re.M)
            for name in module[1], "total":
                lines[name] += len(counts)
                ran[name] += len(counts) - counts.count("0")
    for name, count in sorted(lines.items()):
        print(f"{name:24}{ran[name]:7} of {count:6} lines {ran[name] / count:7.1%}")


if __name__ == "__main__":
    main()
