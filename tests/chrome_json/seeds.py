"""Seeds for the fuzz target: whole files."""

import json
from pathlib import Path

from chrome_json.traces import as_object, busy, event


def write_seeds(folder: Path) -> None:
    odd = [
        event("X", "-1.5e2", 'a"\U0001f600', pid="gpu", dur=1, tts=3, tdur=1, args={"x": [1e99]}),
        event("b", 1, id2={"local": "a"}, scope="s", bind_id="0x1", flow_in=True),
        event("i", None, args=[float("nan"), None]),
    ]
    facts = {"metadata": {"clock-domain": "x"}, "baseTimeNanoseconds": 17 * 10**17, "samples": [1]}
    seeds = [as_object(busy(2)), json.dumps(odd)[:-1], json.dumps({**facts, "traceEvents": odd})]
    (folder / "json").mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(seeds):
        (folder / "json" / str(number)).write_text(text)
