import errno
import ipaddress
import socket
from dataclasses import dataclass

from config.errors import SetupError


@dataclass(frozen=True)
class Address:
    """Where the web server listens."""

    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def local_host(self) -> str:
        """The name by which this machine reaches it."""
        return {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self.host, self.host)

    @property
    def url_host(self) -> str:
        return f"[{self.local_host}]" if ":" in self.local_host else self.local_host

    @property
    def url(self) -> str:
        return f"http://{self.url_host}:{self.port}"

    def listen(self) -> socket.socket:
        if not 0 < self.port < 65536:
            raise SetupError(f"There is no port {self.port}: give --port a number from 1 to 65535.")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family, backlog=2048)
        except OSError as error:
            raise SetupError(self._advice(error)) from error

    def _advice(self, error: OSError) -> str:
        if error.errno == errno.EADDRINUSE:
            return f"Port {self.port} is already in use: stop what uses it, or choose another with --port."
        if error.errno == errno.EACCES:
            return f"This user may not listen on port {self.port}: choose one above 1023 with --port."
        return f"This machine cannot listen on {self.host}: give --host one of its addresses, or 0.0.0.0."
