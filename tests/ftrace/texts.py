"""Lines as the kernel and trace-cmd print them."""

SWITCH = {"prev_comm": "kworker/0:1", "prev_pid": 11, "prev_prio": 120, "prev_state": 2}
SWITCH |= {"next_comm": "Web Content", "next_pid": 10, "next_prio": -1}

# What follows the time, the event's name, and its fields.
SPELLINGS = [
    (
        "sched_switch: prev_comm=kworker/0:1 prev_pid=11 prev_prio=120 prev_state=D|K ==> "
        "next_comm=Web Content next_pid=10 next_prio=-1",
        "sched_switch",
        SWITCH,
    ),
    ("sched_switch:   kworker/0:1:11 [120] D ==> Web Content:10 [-1]", "sched_switch", SWITCH),
    (
        "sched_switch: prev_comm=kworker/0:1 prev_pid=11 prev_prio=120 prev_state=2 "
        "next_comm=Web Content next_pid=10 next_prio=-1",
        "sched_switch",
        SWITCH,
    ),
    (
        "sched_wakeup: 123:7 [120] success=1 CPU:010",
        "sched_wakeup",
        {"comm": "123", "pid": 7, "prio": 120, "success": 1, "target_cpu": 10},
    ),
    (
        "sched_stat_runtime: comm=123 pid=7 runtime=320 [ns] vruntime=18446744073709551615 [ns]",
        "sched_stat_runtime",
        {"comm": "123", "pid": 7, "runtime": 320, "vruntime": 2**64 - 1},
    ),
    ("irq_handler_exit: irq=28 ret=handled", "irq_handler_exit", {"irq": 28, "ret": 1}),
    ("softirq_entry: vec=3 [action=NET_RX]", "softirq_entry", {"vec": 3}),
    ("sys_enter: NR 16 (3, ff, 0)", "sys_enter", {"id": 16, "args": [3, 255, 0]}),
    ("sys_read(fd: 10, count: ff)", "sys_enter_read", {"fd": 16, "count": 255}),
    ("sys_read -> 0xfffffffffffffff5", "sys_exit_read", {"ret": -11}),
    (
        "sys_enter_read:  fd: 0x00000010, count: 0x000000ff",
        "sys_enter_read",
        {"fd": 16, "count": 255},
    ),
    ("sys_exit_read:   0xfffffffffffffff5", "sys_exit_read", {"ret": -11}),
    (
        "suspend_resume: freeze[3] begin",
        "suspend_resume",
        {"action": "freeze", "val": 3, "start": 1},
    ),
    (
        "binder_transaction: transaction=5 dest_node=0 dest_proc=2 dest_thread=3 reply=1 "
        "flags=0x10 code=0x0",
        "binder_transaction",
        {"debug_id": 5, "target_node": 0, "to_proc": 2, "to_thread": 3}
        | {"reply": 1, "flags": 16, "code": 0},
    ),
    (
        "block_rq_issue: 8,1 WS 4096 () 123 + 8 be,0,4 [jbd2/sda1-8]",
        "block_rq_issue",
        {"dev": 8 << 20 | 1, "rwbs": "WS", "bytes": 4096, "cmd": "", "sector": 123}
        | {"nr_sector": 8, "comm": "jbd2/sda1-8"},
    ),
    (
        "ext4_write: dev 8,13 ino 5 pos -1 ",
        "ext4_write",
        {"dev": 8 << 20 | 13, "ino": 5, "pos": -1},
    ),
    ("f2fs_write: dev = (7,0), mode = 0x81a0", "f2fs_write", {"dev": 7 << 20, "mode": 0x81A0}),
    (
        "hrtimer_start: hrtimer=ffffaf6e0126bd18 function=tick mode=a=b",
        "hrtimer_start",
        {"hrtimer": 0xFFFFAF6E0126BD18, "function": "tick", "mode": "a=b"},
    ),
    ("pm_end: pci 0000:00:00.0, err=0", "pm_end", {"text": "pci 0000:00:00.0", "err": 0}),
    ("my_probe: nothing to take apart", "my_probe", {"text": "nothing to take apart"}),
    ("tracing_mark_write: B|1|a=b: c", "print", {"buf": "B|1|a=b: c"}),
    ("print:     tracing_mark_write: E|1", "print", {"buf": "E|1"}),
    ("0: C|1|n|2", "print", {"buf": "C|1|n|2"}),
    ("bprint:    probe: x: 1", "bprint", {"ip": "probe", "buf": "x: 1"}),
    ("kfree.part.0 <-vfs_read", "function", {"ip": "kfree.part.0", "parent_ip": "vfs_read"}),
    ("function:  kfree <-- vfs_read", "function", {"ip": "kfree", "parent_ip": "vfs_read"}),
]

GRAPH = """\
# tracer: function_graph
#
#     TIME        CPU  DURATION                  FUNCTION CALLS
#      |          |     |   |                     |   |   |   |
    7.000010 |   1)               |  vfs_read() {
    7.000011 |   1)   0.700 us    |    rw_verify_area();
    7.000011 |   1)               |    /* B|10|marked */
    7.000012 |   1)               |    schedule() {
 ------------------------------------------
 1)     cat-10     =>    worker-11
 ------------------------------------------

    7.000020 |   1)   ==========> |
    7.000020 |   1)   2.250 us    |  kfree();
    7.000030 |   1)               |  /* cpu_idle: state=1 cpu_id=1 */
 ------------------------------------------
 1)   worker-11    =>     cat-10
 ------------------------------------------

    7.000042 |   1) + 30.000 us   |    } /* schedule */
    7.000050 |   1) + 40.000 us   |  }
"""

STACKS = """\
CPU:1 [LOST 31 EVENTS]
   cat-10   [001] ....  7.000010: <stack trace>
 => schedule
 => vfs_read
   cat-10   [001] ....  7.000011: tracing_mark_write: two
lines
CPU:0 [EVENTS DROPPED]
   cat-10   [001] ....  7.000012: kernel_stack:   <stack trace >
=> schedule (ffffffff81000000)
"""
