"""Where names come from, and the address space through time."""

import random

import pytest
from linux_perf.recordings import (
    CODE_OFFSET,
    KERNEL,
    LOADED,
    MAIN,
    MS,
    At,
    Event,
    F,
    G,
    load,
    named,
    pd,
    problems,
    saved,
    started,
    write_program,
)

WITH_CHAINS = Event(sample_type=pd.USUAL | pd.CALLCHAIN)


def stacks(*arguments):
    return [one["fields"]["stack"] for one in named("sample", *arguments)]


@pytest.mark.parametrize(
    ("option", "given", "program"),
    [
        ("--symbols", "root", "root/bin/app"),
        ("--symbols", "flat", "flat/app"),
        ("--image", "app.elf", "app.elf"),
    ],
)
def test_a_program_is_found_by_its_path_or_its_name(tmp_path, option, given, program):
    data = started(WITH_CHAINS)
    data.sample(At(MS, 0, 10), G, [pd.USER_FRAMES, G, F + 4, MAIN + 4, 0x123])
    write_program(tmp_path / program)
    arguments = (saved(tmp_path, data), option, tmp_path / given)
    assert stacks(*arguments) == [["0x123", "main", "f", "g"]]
    assert problems(*arguments) == ""


def test_an_image_that_nothing_maps_is_not_used(tmp_path):
    data = started()
    data.sample(At(MS, 0, 10), G)
    arguments = (saved(tmp_path, data), "--image", write_program(tmp_path / "other"))
    assert stacks(*arguments) == [["app+0x74"]]
    assert "not used" in problems(*arguments)


def test_names_follow_fork_exec_and_mmap_though_the_records_are_out_of_order(tmp_path):
    data = started()
    for time, pid in [(2, 11), (5, 11), (6, 10), (8, 10), (9, 12)]:
        data.sample(At(time * MS, 0, pid), F)
    load(data, At(7 * MS, 1, 10), "/bin/plugin")
    data.fork(At(MS, 1, 10), 11, 11)
    data.comm(At(3 * MS, 1, 11), "tool", is_exec=True)
    load(data, At(4 * MS, 1, 11), "/bin/tool")
    for name in ("app", "tool", "plugin"):
        write_program(tmp_path / "root/bin" / name, f"{name}_")
    samples = named("sample", saved(tmp_path, data), "--symbols", tmp_path / "root")
    assert [(one["context"]["comm"], *one["fields"]["stack"]) for one in samples] == [
        ("app", "app_f"),
        ("tool", "tool_f"),
        ("app", "app_f"),
        ("app", "plugin_f"),
        ("", hex(F)),
    ]


def test_the_latest_mapping_that_covers_an_address_holds(tmp_path):
    rng, data, owners, expected = random.Random(1), started(), {}, []
    for n in range(1, 300):
        first, pages, page = rng.randrange(60), rng.choice([1, 1, 2, 7, 30]), rng.randrange(95)
        data.mmap(At(2 * n, 0, 10), first << 12, pages << 12, f"/{n}")
        owners |= dict.fromkeys(range(first, first + pages), f"/{n}")
        data.sample(At(2 * n + 1, 0, 10), page << 12 | rng.choice([0, 0xFFF]))
        expected.append(owners.get(page, ""))
    assert [one["fields"]["image"] for one in named("sample", saved(tmp_path, data))] == expected


def in_kernel(folder):
    data = started(WITH_CHAINS)
    data.kernel(KERNEL, 0x10000)
    data.mmap(At(pid=-1), KERNEL + 0x100000, 0x1000, "/lib/modules/disk.ko", mode=pd.KERNEL)
    data.side_band(17, At(MS), data.pack("QIHH", KERNEL + 0x200000, 64, 1, 0) + b"bpf_prog_a\0")
    frames = [KERNEL + 0x200008, KERNEL + 0x100008, KERNEL + 0x18, KERNEL + 8]
    chain = [pd.KERNEL_FRAMES, *frames, pd.USER_FRAMES, LOADED - CODE_OFFSET]
    data.sample(At(2 * MS, 0, 10), frames[0], chain, mode=pd.KERNEL)
    return saved(folder, data)


@pytest.mark.parametrize(("moved", "in_module"), [(0, "disk_read"), (0x400000, "disk.ko+0x8")])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_kallsyms_of_this_boot_or_another(tmp_path, moved, in_module, ending):
    lines = [(0x10, "t __schedule"), (0x10, "T schedule"), (0, "T _text"), (0, "T start")]
    lines += [(0x14, "t $x"), (0x100000, "t disk_read\t[disk]")]
    text = "".join(f"{KERNEL + moved + offset:016x} {rest}{ending}" for offset, rest in lines)
    (tmp_path / "kallsyms").write_bytes(text.encode())
    assert stacks(in_kernel(tmp_path), "--kallsyms", tmp_path / "kallsyms") == [
        ["app+0x0", "start", "schedule", in_module, "bpf_prog_a"]
    ]


def test_kallsyms_without_addresses_is_explained(tmp_path):
    (tmp_path / "kallsyms").write_text("0000000000000000 T _text\n")
    found = problems(in_kernel(tmp_path), "--kallsyms", tmp_path / "kallsyms")
    assert "as root" in found


def test_vmlinux_is_moved_to_where_the_kernel_was(tmp_path):
    vmlinux = write_program(tmp_path / "vmlinux-6.1", "kernel_", base=0x8000_0000)
    (stack,) = stacks(in_kernel(tmp_path), "--image", vmlinux)
    assert stack[1:3] == ["kernel_main", "kernel_f"]


def test_kallsyms_is_found_in_perfs_cache_by_the_kernels_build_id(tmp_path):
    data = started()
    data.kernel(KERNEL, 0x10000)
    entry = data.pack("i24s", -1, bytes(range(20))) + pd.padded(b"[kernel.kallsyms]\0")
    data.features[2] = data.record(0, entry, pd.KERNEL)
    data.sample(At(MS, 0, 10), KERNEL, mode=pd.KERNEL)
    place = tmp_path / "cache/.build-id/00" / bytes(range(1, 20)).hex()
    saved(place, f"{KERNEL:x} T start\n".encode(), "kallsyms")
    assert stacks(saved(tmp_path, data), "--symbols", tmp_path / "cache") == [["start"]]
