"""Starting the server, for `layerlab ui`."""

import os
import socket
from pathlib import Path

from lab.errors import Refusal

OPEN_BROWSER = "LAYERLAB_OPEN_BROWSER"
_HERE = Path(__file__).parent


def launch(port: int | None, open_browser: bool) -> None:
    from streamlit.web.cli import main as streamlit

    if port:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise Refusal(f"port {port} cannot be used: {os.strerror(error.errno or 0)}.") from None
    # A wheel keeps the entry script inside this package, and a clone keeps it at the top.
    folder = _HERE / "app" if (_HERE / "app").is_dir() else _HERE.parent
    os.environ[OPEN_BROWSER] = "1" if open_browser else ""
    options = [] if port is None else [f"--server.port={port}"]
    streamlit(["run", str(folder / "streamlit_app.py"), *options], prog_name="layerlab")
