"""Take away what Lambda denies, and then become the function's entry point."""

import ctypes
import errno
import os
import resource
import sys

# AWS documents ptrace and the two limits. The other calls are the ones that its users report.
DENIED = (
    "prctl ptrace process_vm_readv process_vm_writev unshare setns mount umount2 pivot_root chroot "
    "setuid setreuid setresuid setgid setregid setresgid setgroups"
).split()
FILES = PROCESSES = 1024

ALLOW, FAIL_WITH, MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7


class Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operation", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def deny(call, error, *comparisons):
    number = seccomp.seccomp_syscall_resolve_name(call.encode())
    array = (Comparison * len(comparisons))(*comparisons)
    assert seccomp.seccomp_rule_add_array(rules, FAIL_WITH | error, number, len(array), array) == 0


resource.setrlimit(resource.RLIMIT_NOFILE, (FILES, FILES))
resource.setrlimit(resource.RLIMIT_NPROC, (PROCESSES, PROCESSES))
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
for name in DENIED:
    deny(name, errno.EPERM)
deny("clone", errno.EPERM, Comparison(0, MASKED_EQUAL, os.CLONE_NEWUSER, os.CLONE_NEWUSER))
deny("clone3", errno.ENOSYS)  # its flags cannot be filtered, and callers fall back to clone
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
