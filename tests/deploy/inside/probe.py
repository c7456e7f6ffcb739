"""A function that tries what Lambda denies, to show that the sandbox denies it too."""

import ctypes
import errno
import multiprocessing
import os
import resource
import socket
import subprocess
from pathlib import Path

PR_SET_CHILD_SUBREAPER, PTRACE_TRACEME = 36, 0
libc = ctypes.CDLL(None, use_errno=True)


def call(name, *arguments):
    if getattr(libc, name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), name)


def outcome(attempt):
    try:
        attempt()
    except OSError as error:
        return errno.errorcode.get(error.errno, "refused")
    return "allowed"


def handler(_event, _context):
    subprocess.run(["sh", "-c", "true &"])  # leaves an orphan
    attempts = {
        "prctl": lambda: call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
        "ptrace": lambda: call("ptrace", PTRACE_TRACEME, 0, 0, 0),
        "namespace": lambda: os.unshare(os.CLONE_NEWUSER),
        "seteuid": lambda: os.seteuid(os.geteuid()),
        "raw socket": lambda: socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP),
        "terminal": os.openpty,
        "shared memory": multiprocessing.Lock,
        "writing": lambda: Path("/var/task/file").touch(),
    }
    tmp = os.statvfs("/tmp")
    return {
        "allowed": [name for name, attempt in attempts.items() if outcome(attempt) == "allowed"],
        "prctl": outcome(attempts["prctl"]),
        "pid": os.getpid(),
        "limits": [
            resource.getrlimit(r)[1] for r in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC)
        ],
        "tmp_mb": tmp.f_blocks * tmp.f_frsize // 2**20,
    }
