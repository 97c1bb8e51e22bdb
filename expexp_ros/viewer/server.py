"""A viser server that serves the page to the chosen address and to nobody else."""

import socket
from contextlib import redirect_stdout
from io import StringIO
from ipaddress import ip_address
from typing import Any, override
from urllib.parse import urlsplit

import viser

from expexp_ros.errors import ExpexpError


class PageServer(viser.ViserServer):
    """Serves the page at `address`: on `port`, or the next free one if that is taken."""

    def __init__(self, host: str, port: int) -> None:
        try:  # viser would wait for ever.
            socket.create_server((host, 0)).close()
        except (OSError, TypeError, UnicodeError) as error:
            raise ExpexpError(f"Cannot serve the page on {host!r}: {error}.") from error
        with redirect_stdout(StringIO()):
            super().__init__(host, port, label="expexp_ros", verbose=False)
        name = socket.gethostname() if host == "0.0.0.0" else host
        self.address = f"http://{name}:{self.get_port()}"
        self._websock_server.on_client_connect(self._refuse_other_sites)

    @override
    def request_share_url(self, verbose: bool = True) -> None:
        """Refuse to share the page: viser would open a public tunnel for any browser that asks."""

    @override
    def stop(self) -> None:
        with redirect_stdout(StringIO()):
            super().stop()

    async def _refuse_other_sites(self, client: Any) -> None:
        """Drop a connection from another web site. Any that is open in the browser may try one."""
        connection: Any = self._websock_server._live_connections[client.client_id]
        headers = connection.request.headers
        if not is_own_page(headers.get("Origin", ""), headers.get("Host", ""), self.get_host()):
            connection.transport.abort()


def is_own_page(origin: str, asked_for: str, host: str) -> bool:
    """Whether a browser's connection comes from our page, under a name that no site can take."""
    if urlsplit(origin).netloc != asked_for:
        return False
    name = urlsplit(origin).hostname or ""
    own = socket.gethostname().lower()
    try:
        return bool(ip_address(name))
    except ValueError:
        return name in ("localhost", host.lower(), own, f"{own}.local")
