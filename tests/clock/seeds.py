import random

RULES = [
    "tcp",
    "auto",
    "host/msg_send(msg_id, port) -> mcu/msg_recv(msg_id, header.port) min 20us",
    "sync_pulse(count) = sync_pulse(count) within 1.5 us",
    'named_event(name="tx", arg0) -> rx(port=-0x10, id)',
    "Task::Run(int)() -> ros2:*()",
]


# The steps of scripted_traffic.cpp: what happens, between whom, a count, and a duration's code.
TALK, ONE_WAY, PULSES, SILENCE = 3, 4, 5, 6
LOSS, ANNOUNCE, STEP, RATE, SLEW, REPEAT, RESTART, LATE = range(8, 16)
MS, SECOND = 140, 210


def traffic():
    def talk(who=0, count=40):
        return [TALK, who, count, SECOND - 14]

    def script(*steps, flags=0, rate=1, wraps=0):
        return bytes([100, flags, 100, 0, rate, 150, 200, wraps, 0, 90, 220, 0, *sum(steps, [])])

    changes = [[STEP, 1, 0, MS + 20], [RATE, 1, 16, 0], [SLEW, 0, 190, 0], [RESTART, 0, 0, 0]]
    return [
        *(script(talk(), talk(1), talk(2), flags=flags) for flags in (0, 1, 3, 224)),
        *(script(talk(), talk(1), rate=rate) for rate in (3, 5)),
        *(script(talk(), change, talk(), talk(1, 5)) for change in changes),
        *(script([fault, 0, 16, MS], talk(), talk()) for fault in (LOSS, REPEAT, LATE)),
        script([ONE_WAY, 0, 40, SECOND], [PULSES, 1, 40, SECOND], flags=2),
        script(talk(), [SILENCE, 0, 0, SECOND + 24], talk(), rate=0, wraps=255),
        script(talk(), [ANNOUNCE, 1, 1, 0], [RATE, 1, 0, 0], talk(2), [RATE, 1, 64, 0], talk()),
    ]


def write_seeds(folder):
    scripts = [random.Random(n).randbytes(200 * n) for n in range(1, 6)]
    rules = [rule.encode() for rule in RULES]
    for name, inputs in (("rule", rules), ("evidence", scripts), ("traffic", traffic())):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / name / str(number)).write_bytes(data)
