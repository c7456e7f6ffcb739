"""A TCP relay on loopback, whose connections can go silent as they do behind a NAT."""

import socket
import threading
from contextlib import suppress


class Wire:
    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._silent = [], set()
        threading.Thread(target=self._accept, daemon=True).start()

    def drop_silently(self):
        """What is sent on the connections that are open now is swallowed. New ones work."""
        self._silent.update(self._sockets)

    def lose_replies(self):
        """What is sent on the connections that are open now arrives, and is never answered."""
        self._silent.update(self._sockets[1::2])

    def close(self):
        for open_socket in (self._listener, *self._sockets):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
            open_socket.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(self._target)
                self._sockets += [client, server]
                for pair in ((client, server), (server, client)):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while chunk := source.recv(65536):
                if source not in self._silent:
                    sink.sendall(chunk)
            if source not in self._silent:
                sink.shutdown(socket.SHUT_WR)
