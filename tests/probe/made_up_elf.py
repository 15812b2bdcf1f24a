"""The smallest ELF file that states a machine, libraries and symbol versions. It has no sections, and cannot run."""

import struct

MACHINES = {"x86_64": 62, "aarch64": 183}
HEADERS_SIZE = 64 + 2 * 56


def made_up_elf(arch, versions=("GLIBC_2.17",), libraries=("libc.so.6",), run_path="", weak=()):
    names = [*libraries, *versions, run_path]
    strings = b"\0" + b"".join(name.encode() + b"\0" for name in names)
    place = {name: strings.index(b"\0" + name.encode() + b"\0") + 1 for name in names}
    needs = struct.pack("<HHIII", 1, len(versions), 1, 16, 0) + b"".join(
        struct.pack("<IHHII", 0, 2 * (version in weak), 0, place[version], 16 * (version != versions[-1]))
        for version in versions
    )
    tags = [(1, place[library]) for library in libraries]
    tags += [(29, place[run_path]), (5, HEADERS_SIZE), (0x6FFFFFFE, HEADERS_SIZE + len(strings)), (0, 0)]
    dynamic = b"".join(struct.pack("<qQ", *tag) for tag in tags)
    dynamic_at = HEADERS_SIZE + len(strings) + len(needs)
    size = dynamic_at + len(dynamic)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIQQQIHHHHHH", 3, MACHINES[arch], 1, 0, 64, 0, 0, 64, 56, 2, 64, 0, 0)
    load = struct.pack("<IIQQQQQQ", 1, 4, 0, 0, 0, size, size, 4096)
    table = struct.pack("<IIQQQQQQ", 2, 4, dynamic_at, dynamic_at, dynamic_at, len(dynamic), len(dynamic), 8)
    return header + load + table + strings + needs + dynamic
