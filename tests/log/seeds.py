"""Seeds for the fuzz targets: whole logs, and logs after a line of settings."""

from pathlib import Path

KNOWN = [
    "<6>[    9.000001][  T12] a\n** 3 printk messages dropped **\n[    0.000000] Linux version 6\n",
    "kern  :info  : [Thu May  9 20:02:30 2019] a\n2019-05-09T20:02:30,000001+0100 b\n6,1,5,-;c\n",
    "Dec 31 23:59:59 host a[1]: b\n-- Boot 1 --\nJan 01 00:00:01 host kernel: c\n  more\n",
    '{"__REALTIME_TIMESTAMP":"1700000000000000","MESSAGE":[27,65],"PRIORITY":"3","_PID":"4"}\n',
    "02-29 10:32:20.030  20  21 I a:b : c\n[ 03-01 10:32:20.030 1: 2 W/t ]\nd\n1.500 E/t( 3): e\n",
    "uart:~$ \x1b[8D[0:00:09.000,001] <err> [m] a: b\r\n*** Booting Z\n[00000001] <inf> c:\n",
    "I (30) a: bW (40) c: d\n\xff\0\nrst:0x1\nE (10:12:51.035) e:\nD (24-06-19 10:12:51.0) g:\n",
    "[talker-1] [INFO] [1600000000.123456789] [talker]: a\n1600000000.1234 [INFO] [launch]: b\n",
]
DESCRIBED = [
    "pattern=(?P<time>\\S+ \\S+) (?P<n>.*)\ttime-format=%d/%m %H:%M:%S.%f\tyear=2024\t"
    "zone=Europe/Berlin\n27/10 02:59:00.5 1\n27/10 02:01:00.5 x\n",
    'time-column=t\tdate=2024-01-01\ttick=1ms\textract=e=(?P<v>\\d+)\nt;message;v\n1:00:00;"5\n";1,5\n',
    'time-column=t\ttime-unit=ms\n{"t": -1.5e3, "a": [1], "b": true, "level": "W"}\n',
    "pattern=(?P<time>\\d+)\tfrequency=32768\n90000\n90001\n1\n2\n",
]


def write_seeds(folder: Path) -> None:
    for target, seeds in [("log", KNOWN), ("described_log", DESCRIBED)]:
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(seeds):
            (folder / target / str(number)).write_bytes(text.encode("latin-1"))
