from etm.small_traces import SYNC, itm_text, local_time
from support.samples import Sample


def itm_buffer(folder):
    lines = (SYNC + itm_text(0, f"line {n}\n") + local_time(500) for n in range(1001))
    (folder / "swo.bin").write_bytes(b"".join(lines))
    return folder / "swo.bin"


# A capture ends wherever its buffer was stopped.
SAMPLES = [Sample("coresight", itm_buffer, ("--trace-unit", "itm"), unnoticed=("cut",))]
