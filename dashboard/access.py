"""The guard on every request: a token in the printed URL, and then a cookie."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# The browser itself then keeps the pages from reaching any other host, and from being framed.
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
_HOW_TO_ENTER = (
    "Open the link that LayerLab printed when it started. It ends in ?token=…\n"
    "Other links, such as the Calculator's, then work in this browser.\n"
)


class TokenGuard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self.app
        if scope["type"] != "lifespan" and (response := self._intercept(HTTPConnection(scope))):
            answer = response if scope["type"] == "http" else WebSocketClose(1008)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        await answer(scope, receive, send_with_policy)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        name, _, port = host.rpartition(":") if host[-1:] != "]" and ":" in host else (host, "", "")
        # Browsers send a cookie to every port of a host, so another local page is foreign too.
        # Streamlit must not see a foreign origin: it would look up this machine's public address.
        origin = request.headers.get("origin")
        if name not in _LOOPBACK or origin not in (None, f"{_scheme(request)}://{host}"):
            return PlainTextResponse("This address or origin is not allowed.\n", 403)
        cookie = f"layerlab-{port if port.isdecimal() else 80}"
        if self._is_token(request.query_params.get("token")):
            rest = request.url.remove_query_params("token")
            response = RedirectResponse(str(rest), 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(cookie)):
            return None
        return PlainTextResponse(_HOW_TO_ENTER, 401)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.token.encode())


def _scheme(request: HTTPConnection) -> str:
    return "https" if request.url.is_secure else "http"
