"""Web addresses: scheme://[user@]host[:port][/path][?query][#fragment]. The text is cut up with
str methods first, and each part is checked afterwards."""
from __future__ import annotations

import string

SCHEMES = {"http", "https", "ftp"}
UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
LABEL = frozenset(string.ascii_letters + string.digits + "-")


def check_encoded(text: str) -> None:
    at = 0
    while at < len(text):
        if text[at] == "%":
            if text[at + 1] not in string.hexdigits or text[at + 2] not in string.hexdigits:
                raise ValueError("bad escape")
            at += 3
        elif text[at] in UNRESERVED:
            at += 1
        else:
            raise ValueError(f"{text[at]} must be escaped")


def check_host(host: str) -> None:
    for label in host.split("."):
        if not label:
            raise ValueError("empty label")
        for character in label:
            if character not in LABEL:
                raise ValueError("bad host")


def check_port(port: str) -> None:
    if not port or not all("0" <= digit <= "9" for digit in port):
        raise ValueError("bad port")


def check_authority(authority: str) -> None:
    if "@" in authority:
        user, authority = authority.split("@", 1)
        check_encoded(user)
    host, colon, port = authority.partition(":")
    check_host(host)
    if colon:
        check_port(port)


def check_query(query: str) -> None:
    for pair in query.split("&"):
        key, _, value = pair.partition("=")
        check_encoded(key)
        check_encoded(value)


def main(text: str) -> tuple[str, ...]:
    scheme, _, rest = text.partition(":")
    if scheme not in SCHEMES:
        raise ValueError("unknown scheme")
    if not rest.startswith("//"):
        raise ValueError("expected //")
    rest, _, fragment = rest[2:].partition("#")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    check_authority(authority)
    for segment in path.split("/"):
        check_encoded(segment)
    check_query(query)
    check_encoded(fragment)
    return scheme, authority, path, query, fragment
