"""Who is asking, and what they may do. The workbench has no log-in of its own."""

import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response, params
from fastapi.responses import RedirectResponse
from ruamel.yaml import YAML, YAMLError

from matching.errors import MatchlakeError, check_choice
from matching.policy.resources import read_text

LOOPBACK = "127.0.0.1"
SECRET_VARIABLE, SECRET_HEADER = "MATCHLAKE_PROXY_SECRET", "X-Matchlake-Proxy"
# Each role may do all that those before it may.
LOOK, DECIDE, POLICY = ROLES = ("look", "decide", "policy")

_EVERYONE = "everyone"
_MIN_SECRET_LENGTH = 16

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class User:
    name: str
    role: str

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def is_called(self, name: str | None) -> bool:
        """A proxy may spell one person's name in either case."""
        return self.name.lower() == (name or "").lower()


class TokenGate:
    """One person on this machine, who has the token and may do anything."""

    def __init__(self, name: str) -> None:
        self.token, self._user = secrets.token_urlsafe(24), User(name, POLICY)

    def stewards(self) -> list[str]:
        return []

    def admit(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        name, _, port = host.partition(":")
        if name not in (LOOPBACK, "localhost"):
            raise HTTPException(403, "The workbench answers only as 127.0.0.1 or localhost.")
        _refuse_other_sites(request, request.headers.get("origin") in (None, f"http://{host}"))
        # Browsers send a cookie to every port, so its name keeps two workbenches apart.
        cookie = f"matchlake_{port}"
        given = request.query_params.get("token") or request.cookies.get(cookie, "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            raise HTTPException(
                403, "Open the address that `matchlake workbench` printed: it holds the token."
            )
        request.state.user = self._user
        if request.scope["path"] == "/" and "token" in request.query_params:
            response = RedirectResponse("/")
            response.set_cookie(cookie, self.token, httponly=True, samesite="strict")
            return response
        return None


class ProxyGate:
    """A team behind a proxy, which signs people in and names them in `header`.

    The proxy is known by the `secret` that it sends, by its `addresses`, or by both.
    """

    def __init__(self, header: str, roles: Path, secret: str, addresses: Sequence[str]) -> None:
        if not (secret or addresses):
            raise MatchlakeError(
                f"Anyone could send the header {header}. Set {SECRET_VARIABLE}, and have the "
                f"proxy send it as {SECRET_HEADER}; or name the proxy with --proxy-address."
            )
        if 0 < len(secret) < _MIN_SECRET_LENGTH:
            raise MatchlakeError(
                f"{SECRET_VARIABLE} needs {_MIN_SECRET_LENGTH} characters or more."
            )
        try:
            self._networks = [ip_network(one, strict=False) for one in addresses]
        except ValueError as error:
            raise MatchlakeError(f"--proxy-address: {error}.") from None
        self._header, self._file, self._secret = header, roles, secret.encode()
        self._roles()

    def stewards(self) -> list[str]:
        return sorted(n for n, role in self._roles().items() if role != LOOK and n != _EVERYONE)

    def admit(self, request: Request) -> Response | None:
        if not self._is_from_proxy(request):
            raise HTTPException(403, "The workbench answers only through its proxy.")
        # A link in a mail, or the way back from signing in, opens the page from another site.
        if (request.method, request.scope["path"]) != ("GET", "/"):
            _refuse_other_sites(request)
        # Of two, one may be the caller's own, which a careless proxy has passed on.
        names = request.headers.getlist(self._header)
        if len(names) != 1 or not (name := names[0].encode("latin-1").decode(errors="replace")):
            raise HTTPException(403, f"The proxy must name one user in {self._header}.")
        try:
            roles = self._roles()
        except MatchlakeError as error:
            _log.error("%s", error)
            raise HTTPException(503, "The file of roles has a mistake. See the log.") from None
        own = [roles[one] for one in (name.lower(), _EVERYONE) if one in roles]
        if not own:
            raise HTTPException(403, f'"{name}" has no role in this workbench. Ask its owner.')
        request.state.user = User(name, max(own, key=ROLES.index))
        return None

    def _is_from_proxy(self, request: Request) -> bool:
        sent = request.headers.get(SECRET_HEADER, "").encode("latin-1")
        if self._secret and not secrets.compare_digest(sent, self._secret):
            return False
        with suppress(ValueError):
            peer = ip_address(request.client.host if request.client else "")
            return not self._networks or any(peer in one for one in self._networks)
        return False

    def _roles(self) -> dict[str, str]:
        """Read for each request, so that a role can be taken away without a restart."""
        return _parse_roles(read_text(self._file, str(self._file)), str(self._file))


Gate = TokenGate | ProxyGate


async def _user_of(request: Request) -> User:
    return request.state.user


# A route's parameter of this type gets the person who asks.
TheUser = Annotated[User, Depends(_user_of)]


def needs(role: str) -> params.Depends:
    async def check(user: TheUser) -> None:
        if not user.may(role):
            raise HTTPException(403, f'This needs the role "{role}". Yours is "{user.role}".')

    return Depends(check)


def _refuse_other_sites(request: Request, is_own_origin: bool = True) -> None:
    site = request.headers.get("sec-fetch-site", "none")
    if not is_own_origin or site not in ("none", "same-origin"):
        raise HTTPException(
            403, "The workbench takes no requests from other sites. Paste its address instead."
        )
    # No form can send JSON, and a script of another site must first ask leave, which it never gets.
    is_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    if request.method == "POST" and not is_json:
        raise HTTPException(415, "The workbench takes JSON only.")


@lru_cache(maxsize=1)
def _parse_roles(text: str, file: str) -> dict[str, str]:
    """Each name, in lower case, with its highest role."""
    mistake = MatchlakeError(f'"{file}" must list names by role, as in `decide: [ann, bo]`.')
    try:
        listed = YAML(typ="base").load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise MatchlakeError(f"{mistake} See line {mark.line + 1}." if mark else mistake) from None
    if not isinstance(listed, dict):
        raise mistake
    for role in listed:
        check_choice("role", str(role), ROLES)
    found = {}
    for role in ROLES:
        names = listed.get(role) or []
        for name in names if isinstance(names, list) else [names]:
            if not isinstance(name, str):
                raise mistake
            found[name.lower()] = role
    return found
