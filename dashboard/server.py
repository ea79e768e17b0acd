"""What surrounds the pages: the guard, Plotly's script, and the start-up message."""

import os
import secrets
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from dashboard.access import TokenGuard
from dashboard.launch import OPEN_BROWSER
from lab.jobs.queue import carry_on
from lab.store import Workspace

_TOKEN = secrets.token_urlsafe(24)


def _plotly(_: Request) -> FileResponse:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"Cache-Control": "private, max-age=86400"})


MIDDLEWARE = [Middleware(TokenGuard, token=_TOKEN)]
ROUTES = [Route("/layerlab/plotly.min.js", _plotly)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    workspace, port = Workspace.default(), st.get_option("server.port")
    url = f"http://127.0.0.1:{port}/?token={_TOKEN}"
    print(f"\n  LayerLab is at {url}\n  Runs are kept in {workspace.root}\n", flush=True)
    carry_on(workspace)
    if os.environ.get(OPEN_BROWSER, "1"):
        # Through a private file, as other users can read a browser's command line.
        page = workspace.private_folder() / f"open-{port}.html"
        page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">')
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
    yield
