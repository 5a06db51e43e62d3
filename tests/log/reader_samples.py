from support.samples import Sample


def write(folder, lines):
    (folder / "log").write_text("".join(line + "\n" for line in lines))
    return folder / "log"


def uart_log(folder):
    form = "[00:00:{:02}.{:03},250] <inf> app: entry {:>200}\n  and more"
    return write(folder, (form.format(n // 1000, n % 1000, n) for n in range(2500)))


def json_rows(folder):
    return write(folder, (f'{{"t_ms": {n}, "note": "{n:>200}"}}' for n in range(2501)))


SAMPLES = [
    Sample("log", uart_log, unnoticed=("cut", "overwritten")),
    Sample("log", json_rows, ("--time-column", "sample=t_ms")),
]
