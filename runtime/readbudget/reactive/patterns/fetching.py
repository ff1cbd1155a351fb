"""`fetch`: a resource over HTTP."""

import copy
from collections.abc import Callable
from typing import Any

from readbudget.errors import FetchError, PatternError
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.patterns.naming import assigned_name, checked_name
from readbudget.reactive.patterns.readable import Computed, Readable
from readbudget.reactive.patterns.resources import Loaded, resource


def fetch(
    url: str | Callable[[], str] | Readable[str],
    name: str | None = None,
    *,
    timeout: float = 30,
    max_bytes: int = 50_000_000,
) -> Computed[Loaded[Any]]:
    """A resource for a GET of `url`. JSON is parsed, and any other body is text. A failed request is its `.error`."""
    cluster = running_engine("`fetch()`").cluster

    async def load(address: object) -> Any:
        if not isinstance(address, str):
            raise PatternError(f"`fetch()` needs a URL as text, not {type(address).__name__}.")
        if address in cluster.fetch_mocks:
            body = cluster.fetch_mocks[address]
            if isinstance(body, Exception):
                raise copy.copy(body)
            return body
        if not cluster.settings.allow_network:
            raise PatternError(
                f"`fetch()` has no mock for {address}. Add it to `fetch_mocks = {{url: body}}` at the top of the "
                "module, or run with allow_network."
            )
        return await _get(address, timeout, max_bytes)

    source = (lambda: url) if isinstance(url, str) else url
    return resource(source, load, checked_name(name) or assigned_name("fetch"))


async def _get(url: str, timeout: float, max_bytes: int) -> Any:
    import asyncio
    import json

    import httpx

    body = bytearray()
    try:
        async with (
            asyncio.timeout(timeout),
            httpx.AsyncClient(follow_redirects=True, timeout=None) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise FetchError(f"{url} answered {response.status_code} {response.reason_phrase}.")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    raise FetchError(f"{url} sent more than {max_bytes:,} bytes. Raise `max_bytes=` to accept it.")
    except TimeoutError:
        raise FetchError(f"{url} did not answer within {timeout:g} s. Raise `timeout=` to wait longer.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FetchError(f"{url} could not be fetched: {str(error) or type(error).__name__}") from error
    try:
        return json.loads(body)
    except ValueError as error:
        if "json" in response.headers.get("content-type", ""):
            raise FetchError(f"{url} sent broken JSON: {error}") from None
        return body.decode(response.encoding or "utf-8", errors="replace")
