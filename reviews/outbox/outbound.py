"""The one way out to an address that someone typed in. It reaches no private network unless the operator allows it."""

import asyncio
import functools
import socket
import ssl
import time
from ipaddress import IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings
from django.utils.http import parse_http_date_safe

from reviews.errors import Invalid

SECONDS = 15
LONGEST_WAIT = 24 * 3600

GLOBAL_UNICAST = ip_network("2000::/3")
# Public by `is_global` in some Pythons, yet they lead inside: protocol assignments, Azure's host agent, and 6to4.
ALSO_PRIVATE = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2002::/16")]


class Undelivered(Exception):
    """Its text goes into the delivery's log. `wait` is the seconds for which the receiver asked to be left alone."""

    def __init__(self, text: str, wait: float = 0) -> None:
        super().__init__(text)
        self.wait = wait


class Unwanted(Undelivered):
    """Trying again would not help."""


def check(address: str) -> None:
    """Refuse at once what could never be sent to. A name that does not resolve yet may do so later."""
    try:
        url = httpx.URL(address)
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or (url.port or 0) > 65535:
            raise httpx.InvalidURL(address)
        asyncio.run(_resolve(url))
    except (httpx.InvalidURL, UnicodeError):
        raise Invalid("Give an address like https://example.com/hook, with no user name.", field="url") from None
    except Undelivered as error:
        raise Invalid(str(error), field="url") from None
    except socket.gaierror:
        pass


def post(address: str, body: bytes, headers: dict[str, str]) -> str:
    """Returns the status of a 2xx reply. The reply's body is never read, so its size does not matter."""
    try:
        # One limit for the whole exchange: a limit on each read would let a receiver drip bytes for ever.
        reply = asyncio.run(asyncio.wait_for(_post(httpx.URL(address), body, headers), SECONDS))
    except TimeoutError:
        raise Undelivered(f"No reply within {SECONDS} seconds.") from None
    except httpx.ProtocolError:
        raise Undelivered("The receiver hung up, or did not reply in HTTP.") from None
    except (httpx.HTTPError, OSError) as error:
        raise Undelivered(f"{type(error).__name__}: {error}") from None
    said = f"HTTP {reply.status_code}"
    if reply.is_success:
        return said
    if reply.status_code == httpx.codes.GONE:
        raise Unwanted(f"{said}. The receiver wants no more: remove the subscription.")
    raise Undelivered(said + ". Redirects are not followed." * reply.is_redirect, _asked_wait(reply))


def _asked_wait(reply: httpx.Response) -> float:
    given = reply.headers.get("Retry-After", "")
    seconds = float(given) if given.isdecimal() else (parse_http_date_safe(given) or 0) - time.time()
    return min(max(seconds, 0), LONGEST_WAIT)


async def _post(url: httpx.URL, body: bytes, headers: dict[str, str]) -> httpx.Response:
    *others, last = await _resolve(url)
    async with httpx.AsyncClient(verify=_trust(), trust_env=False, timeout=None) as client:

        async def send(ip: str) -> httpx.Response:
            # To the address that was checked, so that a second look-up cannot answer differently.
            async with client.stream(
                "POST",
                url.copy_with(host=ip),
                content=body,
                headers=headers | {"Host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
                timeout=httpx.Timeout(None, connect=None if ip == last else 3),
            ) as response:
                return response

        for ip in others:
            try:
                return await send(ip)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await send(last)


async def _resolve(url: httpx.URL) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    if allowed := [each for each in addresses if _is_allowed(each)]:
        return allowed
    raise Undelivered(f"{addresses[0]} is a private address. To reach it, list its network in HITL_OUTBOUND_ALLOW.")


def _is_allowed(address: str) -> bool:
    ip = ip_address(address)
    ip = (isinstance(ip, IPv6Address) and ip.ipv4_mapped) or ip
    is_public = ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in GLOBAL_UNICAST)
    return any(ip in each for each in settings.OUTBOUND_ALLOW) or (
        is_public and not any(ip in each for each in ALSO_PRIVATE)
    )


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()
