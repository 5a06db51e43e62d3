import random

from logic.recordings import PINS, saved, session
from support.samples import Sample


def value_change_dump(folder):
    return saved(folder, PINS + "".join(f"#{10 * n}\n{n % 2}!\n" for n in range(6001)))


def sigrok_session(folder):
    rng = random.Random(1)
    parts = {f"logic-1-{n}": rng.randbytes(600) for n in range(1, 11)}
    return saved(folder, session(parts, probe1="D0", probe8="D7"))


def saleae_table(folder):
    rows = (f"{n / 1000:.9f},{n % 2},{n // 3 % 2}\n" for n in range(4000))
    return saved(folder, "Time [s],CLK,DATA\n" + "".join(rows))


SAMPLES = [
    Sample("logic", value_change_dump, unnoticed=("cut",)),
    Sample("logic", sigrok_session),
    Sample("logic", saleae_table),
]
