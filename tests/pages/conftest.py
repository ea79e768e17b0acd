import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def serving(terminal):
    @contextmanager
    def serve(command):
        env = terminal.env | {"LAYERLAB_OPEN_BROWSER": ""}
        process = subprocess.Popen(
            command, cwd=terminal.folder, env=env, stdout=subprocess.PIPE, text=True
        )
        try:
            printed = (
                re.search(r"(http://\S+:(\d+))/\?token=(\S+)", line) for line in process.stdout
            )
            url, root, port, token = next(filter(None, printed)).group(0, 1, 2, 3)
            threading.Thread(target=sys.stderr.writelines, args=(process.stdout,)).start()
            yield SimpleNamespace(url=url, root=root, port=int(port), token=token, process=process)
        finally:
            process.terminate()
            process.wait(30)

    return serve


@pytest.fixture(scope="module")
def server(terminal, serving):
    with serving([*terminal.command, "ui", "--port", "0", "--no-browser"]) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """A new visitor. The page may raise no error, and may ask no other host for anything."""
    context = browser.new_context(viewport={"width": 1280, "height": 1200})
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda r: r.url.startswith((server.root, "blob:", "data:")) or faults.append(r.url),
    )
    page.goto(server.url)
    expect(page.get_by_text("Recent work")).to_be_visible()
    yield page
    expect(page.get_by_test_id("stException")).to_have_count(0)
    context.close()
    assert not faults
