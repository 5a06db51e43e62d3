"""Files as analysers and simulators write them."""

import io
import zipfile

PINS = "$timescale 1 us $end $var wire 1 ! D0 $end $var wire 1 # D1 $end $enddefinitions $end\n"


def session(members, version="2", **settings):
    settings = {"capturefile": "logic-1", "samplerate": "1 MHz", "unitsize": 1, **settings}
    metadata = "[device 1]\n" + "".join(f"{key}={value}\n" for key, value in settings.items())
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in {"version": version, "metadata": metadata, **members}.items():
            file.writestr(name, content)
    return data.getvalue()


def saved(folder, content, name="la"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name
