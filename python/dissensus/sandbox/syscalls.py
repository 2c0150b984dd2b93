"""The seccomp filter, which closes what namespaces and rlimits leave open.

RLIMIT_NPROC does not bind root, and RLIMIT_AS counts one process's mappings only. So the code may
start no process or thread, and may hold no memory that it has not mapped. A refused call kills the
code, because an error could be caught, and a proposal that tried would then pass.
"""

import platform
import socket
import struct

from dissensus.sandbox.limits import SandboxError

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # Column and AUDIT_ARCH.
_SOCKET = (41, 198)
_REFUSED = {
    # Processes and namespaces.
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, None),
    "vfork": (58, None),
    "io_uring_setup": (425, 425),
    "setns": (308, 268),
    "unshare": (272, 97),
    # Memory outside the address space.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "semget": (64, 190),
    "shmget": (29, 194),
    "fanotify_init": (300, 262),
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    # The host's keyrings and kernel log, and ways into the kernel or bubblewrap's own process.
    "add_key": (248, 217),
    "keyctl": (250, 219),
    "request_key": (249, 218),
    "syslog": (103, 116),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
}

# Classic BPF. The offsets are those of `struct seccomp_data`.
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16
_X32_CALLS = 0x40000000
_KILL = (_RETURN, 0, 0, 0x80000000)
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)


def seccomp_filter() -> bytes:
    """Each instruction is (operation, skip if true, skip if false, operand)."""
    if platform.machine() not in _MACHINES:
        raise SandboxError(f"it needs x86-64 or arm64, not {platform.machine()}")
    column, arch = _MACHINES[platform.machine()]
    # The same calls have other numbers in a 32-bit ABI.
    program = [(_LOAD, 0, 0, _ARCH), (_IF_EQUAL, 1, 0, arch), _KILL]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), _KILL]
    for numbers in _REFUSED.values():
        if (number := numbers[column]) is not None:
            program += [(_IF_EQUAL, 0, 1, number), _KILL]
    # The C library opens Unix sockets by itself. They reach nothing outside the namespaces.
    program += [(_IF_EQUAL, 1, 0, _SOCKET[column]), _ALLOW]
    program += [(_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 1, 0, socket.AF_UNIX), _KILL, _ALLOW]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
