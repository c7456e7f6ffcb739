"""Serving the dashboard on this machine."""

import os
import socket
import threading
from ipaddress import ip_address

import uvicorn

from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.local import dashboard_token
from scrapline.runtime import Runtime
from scrapline.web.app import SHORTEST_TOKEN, dashboard


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if (
            not ip_address(address[0]).is_loopback
            and len(dashboard_token.given_token() or "") < SHORTEST_TOKEN
        ):
            raise BadInputError(
                f"Binding to {host} opens the dashboard to other machines, so it needs a token. "
                f"Set SCRAPLINE_UI_TOKEN to {SHORTEST_TOKEN} or more random characters."
            )
        return socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UnavailableError(
            f"Cannot listen on {host}:{port} ({cause}). Pass another --port or --host."
        ) from None


class Server:
    """Serves in the background until it is closed."""

    def __init__(self, runtime: Runtime, listener: socket.socket) -> None:
        hosts = os.environ.get("SCRAPLINE_UI_HOSTS", "").replace(",", " ").split()
        token = dashboard_token.token(runtime.settings.home)
        config = uvicorn.Config(
            dashboard(runtime, token, hosts, is_guessable=bool(dashboard_token.given_token())),
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        host, port = listener.getsockname()[:2]
        self.address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def check(self) -> None:
        if not self._thread.is_alive():
            raise UnavailableError("The dashboard stopped on an error. Start it again.")

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
