"""The one way out to an address that someone typed in. It reaches no private network unless the operator allows it."""

import asyncio
import functools
import socket
import ssl
from ipaddress import IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from reviews.errors import Invalid

SECONDS = 10

GLOBAL_UNICAST = ip_network("2000::/3")
# Public by `is_global` in some Pythons, yet they lead inside: protocol assignments, Azure's host agent, and 6to4.
ALSO_PRIVATE = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2002::/16")]


class Undelivered(Exception):
    """Its text goes into the delivery's log."""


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
        status = asyncio.run(asyncio.wait_for(_post(httpx.URL(address), body, headers), SECONDS))
    except TimeoutError:
        raise Undelivered(f"No reply within {SECONDS} seconds.") from None
    except httpx.ProtocolError:
        raise Undelivered("The receiver hung up, or did not reply in HTTP.") from None
    except (httpx.HTTPError, OSError) as error:
        raise Undelivered(f"{type(error).__name__}: {error}") from None
    if not httpx.codes.is_success(status):
        raise Undelivered(f"HTTP {status}" + (". Redirects are not followed." * httpx.codes.is_redirect(status)))
    return f"HTTP {status}"


async def _post(url: httpx.URL, body: bytes, headers: dict[str, str]) -> int:
    *others, last = await _resolve(url)
    async with httpx.AsyncClient(verify=_trust(), trust_env=False, timeout=None) as client:

        async def send(ip: str) -> int:
            # To the address that was checked, so that a second look-up cannot answer differently.
            async with client.stream(
                "POST",
                url.copy_with(host=ip),
                content=body,
                headers=headers | {"Host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
                timeout=httpx.Timeout(None, connect=None if ip == last else 3),
            ) as response:
                return response.status_code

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
