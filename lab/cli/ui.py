"""The command that starts the dashboard."""

from typing import Annotated

import typer


def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: the first free one from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the URL.")] = False,
) -> None:
    """Start the dashboard, and print the URL to open."""
    from dashboard.launch import launch

    launch(port, open_browser=not no_browser)
