from chrome_json.traces import busy, saved
from support.samples import Sample


def json_object(folder):
    return saved(folder, busy(600))


SAMPLES = [Sample("json", json_object)]
