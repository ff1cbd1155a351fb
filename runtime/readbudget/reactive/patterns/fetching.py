"""`fetch`: a resource over HTTP."""

import copy
import re
import sys
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from readbudget.errors import FetchError, PatternError
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.patterns.naming import assigned_name, checked_name
from readbudget.reactive.patterns.readable import Computed, Readable
from readbudget.reactive.patterns.resources import Loaded, resource

if TYPE_CHECKING:
    import httpx

_MOST_REDIRECTS = 20


def fetch(
    url: str | Callable[[], str] | Readable[str],
    name: str | None = None,
    *,
    timeout: float = 30,
    max_bytes: int = 50_000_000,
) -> Computed[Loaded[Any]]:
    """Load `url` with a GET request, as a `resource`.

    `url` is text, or a function, a cell or a computed that gives it. The result is parsed JSON or text, as the
    response's content type says. A request that fails, takes over `timeout` seconds or brings over `max_bytes` bytes is
    not raised, but becomes the `error` of the `Loaded`.
    """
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
                f"`fetch()` has no mock for {_without_password(address)}. Add it to `fetch_mocks = {{url: body}}` "
                "at the top of the module, or run with allow_network."
            )
        return await _get(address, timeout, max_bytes)

    source = (lambda: url) if isinstance(url, str) else url
    return resource(source, load, checked_name(name) or assigned_name("fetch"))


def _without_password(url: str) -> str:
    return re.sub(r"(//[^/:]*:)(?!\d+[/?#]).*@", r"\1***@", url)


async def _get(url: str, timeout: float, max_bytes: int) -> Any:
    import asyncio

    import httpx

    try:
        async with (
            asyncio.timeout(timeout),
            httpx.AsyncClient(headers={"Accept-Encoding": "gzip"}, timeout=None) as client,
        ):
            response = await _last_response(client, url)
            return _parsed(response, await _body(response, max_bytes))
    except FetchError as error:
        problem = str(error)
    except TimeoutError:
        problem = f"did not answer within {timeout:g} s. Raise `timeout=` to wait longer."
    except httpx.InvalidURL:  # its own text can quote part of a password
        problem = "could not be fetched: it, or the URL that it redirects to, is malformed."
    except (httpx.HTTPError, zlib.error) as error:
        problem = f"could not be fetched: {str(error) or type(error).__name__}"
    raise FetchError(f"{_without_password(url)} {problem}")


async def _last_response(client: "httpx.AsyncClient", url: str) -> "httpx.Response":
    """Redirects are followed here because httpx reads the body of each, however long it is."""
    request = client.build_request("GET", url)
    for _ in range(_MOST_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        if response.is_success:
            return response
        await response.aclose()
        if response.next_request is None:
            raise FetchError(f"answered {response.status_code} {response.reason_phrase}.")
        request = response.next_request
    raise FetchError(f"redirected more than {_MOST_REDIRECTS} times.")


async def _body(response: "httpx.Response", max_bytes: int) -> bytearray:
    """It is decompressed here because httpx puts no limit on what one chunk may expand to."""
    encoding = response.headers.get("content-encoding", "").lower()
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    if inflater is None and encoding not in ("", "identity"):
        raise FetchError(f"sent its body as {encoding!r}, though only gzip was asked for.")
    body, received = bytearray(), 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body += inflater.decompress(chunk, int(min(max_bytes + 1 - len(body), sys.maxsize))) if inflater else chunk
        if max(received, len(body)) > max_bytes:
            raise FetchError(f"sent more than {max_bytes:,} bytes. Raise `max_bytes=` to accept it.")
    if inflater and received and (inflater.unused_data or not inflater.eof):
        raise FetchError("sent a compressed body that is cut short, or has more after its end.")
    return body


def _parsed(response: "httpx.Response", body: bytearray) -> Any:
    import json

    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not media_type.endswith(("/json", "+json")):
        return body.decode(response.encoding or "utf-8", errors="replace")
    if response.status_code in (204, 205):  # no content
        return None
    try:
        text = body.decode(response.encoding or "utf-8").removeprefix("\ufeff") if response.charset_encoding else body
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FetchError(f"sent broken JSON: {error}") from None
