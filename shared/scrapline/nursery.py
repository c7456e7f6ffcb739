"""The process from which workers are forked, so that the imports are paid for only once.

It never opens a database, a browser or a thread, so each worker starts as a new process would.
For each worker the pool sends it one end of a socket, over the socket that is its stdin.
"""

import os
import signal
import socket
import traceback

from scrapline.startup import quick_imports

with quick_imports():
    import scrapline.extract.product  # noqa: F401 (most scraps come to need it)
    from scrapline.extract.site_notes import reader_fingerprint
    from scrapline.worker_process import serve

    reader_fingerprint()  # once, and of the code as it was imported


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that workers leave no zombies
    with socket.socket(fileno=os.dup(0)) as orders:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        while descriptors := socket.recv_fds(orders, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as to_pool:
                if os.fork() == 0:
                    orders.close()
                    _become_a_worker(to_pool)


def _become_a_worker(to_pool: socket.socket) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        to_pool.set_inheritable(False)
        serve(to_pool)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # or it would go on in the nursery's loop


if __name__ == "__main__":
    main()
