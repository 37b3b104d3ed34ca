"""Writes a trace's samples as a perf.data with call chains and branch stacks, which needs no PMU.

The format is in tools/perf/Documentation/perf.data-file-format.txt of the Linux source.
"""

import re
import struct

MMAP2, COMM, SAMPLE = 10, 3, 9
KERNEL, USER, HAS_BUILD_ID, IS_EXEC = 1, 2, 1 << 14, 1 << 13
SAMPLE_IP, SAMPLE_TID, SAMPLE_CALLCHAIN, SAMPLE_BRANCH_STACK = 1, 2, 1 << 5, 1 << 11
USER_CONTEXT, KERNEL_CONTEXT = 2**64 - 512, 2**64 - 128
PROCESS = 7001
TRACE_RANGE = 1 << 32


def record(kind, flags, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, flags, 8 + len(body)) + body


def words(values):
    return struct.pack(f"<{len(values)}Q", *values)


def sample(process, mode, stack, branches):
    chain = [USER_CONTEXT if mode == USER else KERNEL_CONTEXT, *stack]
    entries = [word for source, target in branches for word in (source, target, 2)]
    return record(SAMPLE, mode, struct.pack("<Qii", stack[0], process, process) + words([len(chain), *chain, len(branches), *entries]))


def write_perf_data(trace, file, fixed=None, rename=lambda path: path, with_build_ids=True):
    """`fixed` is the name of a program that is no PIE, and goes to the addresses in its ELF file."""
    records = [record(COMM, IS_EXEC, struct.pack("<II", PROCESS, PROCESS) + b"app\0")]
    unmoved, stack, weight = set(), [], 1

    def real(address):
        return address % TRACE_RANGE if address // TRACE_RANGE in unmoved else address

    for line in trace.splitlines():
        if mapping := re.fullmatch(r"PERF_RECORD_MMAP2 .*\[(\w+)\((\w+)\) @ (\w+) <(\w+)>\]: r-xp (.*)", line):
            start, size, offset = (int(number, 16) for number in mapping.group(1, 2, 3))
            if mapping[5].endswith(f"/{fixed}"):
                unmoved.add(start // TRACE_RANGE)
            build_id = bytes.fromhex(mapping[4]) if with_build_ids else b""
            body = struct.pack("<IIQQQB3x20sII", PROCESS, PROCESS, real(start), size, offset, len(build_id), build_id, 5, 2)
            records.append(record(MMAP2, USER | (HAS_BUILD_ID if build_id else 0), body + rename(mapping[5]).encode() + b"\0"))
        elif line.isdigit():
            weight = int(line)
        elif line.startswith("\t"):
            stack.append(real(int(line, 16)))
        elif line.startswith(" 0x"):
            branches = [[real(int(address, 16)) for address in entry.split("/")[:2]] for entry in line.split()]
            records += [sample(PROCESS, USER, stack, branches)] * weight
            stack, weight = [], 1
    # The last moments of a task have no process id.
    records.append(sample(-1, KERNEL, [0xFFFFFFFF81000040], [(0xFFFFFFFF81000000, 0xFFFFFFFF81000020)]))

    fields = SAMPLE_IP | SAMPLE_TID | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK
    any_branch = 8
    event = struct.pack("<IIQQQ40xQ", 0, 128, 4, 200003, fields, any_branch).ljust(128 + 16, b"\0")
    data = b"".join(records)
    head = b"PERFILE2" + words([104, len(event), 104, len(event), 104 + len(event), len(data), 0, 0, 0, 0, 0, 0])
    file.write_bytes(head + event + data)
