"""Reading the address of an OpenAI-compatible server in the forms that providers hand out."""

import logging
import re
import threading
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qsl, urlsplit

if TYPE_CHECKING:
    from ssl import SSLContext

    from openai import OpenAI

OPENAI_URL = "https://api.openai.com/v1"
AZURE_API_VERSION = "2024-10-21"

_AZURE_HOSTS = re.compile(r"\.(?:openai|cognitiveservices|services\.ai)\.azure\.(?:com|us|cn)$")
_ROUTE = re.compile(r"/(?:chat/completions|embeddings|responses)$")

# Below WARNING, these libraries log the address, and the server's status line, headers and unparsed bytes.
for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


@dataclass(frozen=True)
class Address:
    base_url: str = field(repr=False)
    query: dict[str, str] = field(repr=False)
    is_azure_deployment: bool

    @classmethod
    def parse(cls, url: str) -> Self:
        """Takes a base, or the whole URL of a route. Raises ValueError."""
        parts = urlsplit(url or OPENAI_URL)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
        path, query = _ROUTE.sub("", parts.path.rstrip("/")), dict(parse_qsl(parts.query))
        if _AZURE_HOSTS.search(parts.hostname) and path in ("", "/openai"):
            # A bare resource. Its v1 routes take the deployment's name as the model, and no dated version.
            path, query = "/openai/v1", {}
        deployment = "/openai/deployments/" in path or ("/deployments/" in path and "api-version" in query)
        return cls(f"{parts.scheme}://{parts.netloc}{path}", query, deployment)

    def client(self, key: str, **options: Any) -> "OpenAI":
        # Slow to import, and a process with no model never needs it.
        import openai

        with _loading_certificates:
            options["http_client"] = openai.DefaultHttpxClient(verify=_certificates())
        # The SDK insists on a key, which local servers ignore.
        options |= {"base_url": self.base_url, "api_key": key or "none", "default_query": self.query}
        if self.is_azure_deployment:
            version = self.query.get("api-version", AZURE_API_VERSION)
            return openai.AzureOpenAI(api_version=version, max_retries=0, **options)
        return openai.OpenAI(max_retries=0, **options)


_loading_certificates = threading.Lock()


@cache
def _certificates() -> "SSLContext":
    """Shared, or every call in flight would read and hold its own copy of the machine's certificates."""
    import httpx2

    return httpx2.create_ssl_context()
