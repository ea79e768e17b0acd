"""Pages: from a click to its result in Chromium, which shares the machine"""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.bench import header, row, spread
from lab.exchange.links import encode
from lab.presets import load_experiment

# Timed inside the page, up to the first frame in which the condition holds.
CLICK_UNTIL = """async (target, condition) => {
    const holds = new Function(`return ${condition}`), started = performance.now();
    target.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
    while (!holds()) {
        if (performance.now() - started > 60000) throw new Error(`never: ${condition}`);
        await new Promise(requestAnimationFrame);
    }
    return performance.now() - started;
}"""


def count_is(selector, comparison):
    return f"document.querySelectorAll('{selector}').length {comparison}"


@contextmanager
def dashboard(bench):
    """A page in the browser, and the dashboard's address."""
    command = [sys.executable, "-m", "lab.cli", "ui", "--port", "0", "--no-browser"]
    server = subprocess.Popen(command, env=bench.env, stdout=subprocess.PIPE, text=True)
    try:
        url = next(filter(None, (re.search(r"http\S+", line) for line in server.stdout)))[0]
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(url)
            yield page, url.partition("?")[0]
    finally:
        server.terminate()


def measure(bench):
    with dashboard(bench) as (page, home):
        header("what", "time")
        edits(page, home)
        large_edits(bench, page, home)
        first_point(bench, page, home, "row-lstm", "Train the LSTM")
        first_point(bench, page, home, "small-cnn", "Train the CNN")


def edits(page, home):
    page.goto(f"{home}build")
    time.sleep(10)  # the worker that Build starts has then loaded
    times = []
    for extra in range(1, 11):
        added = count_is(".ll-table tbody", f"== {13 + extra}")
        times.append(page.get_by_label("Duplicate relu_1").evaluate(CLICK_UNTIL, added))
        time.sleep(0.7)
    row("an edit in Build, at 13 to 22 layers", spread(times, " ms", 0))


def large_edits(bench, page, home):
    """A row's copy changes every total, so the whole page is counted and drawn again."""
    imported = bench.folder / "InceptionV3.json"
    script = "import keras; print(keras.applications.InceptionV3(weights=None).to_json())"
    imported.write_bytes(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout)
    for source, layer in (("lenet-5", "fc2"), ("resnet-152", "stage1"), (imported, "activation")):
        experiment = load_experiment(source)
        page.goto(f"{home}calculator?net={encode(experiment)}")
        for place in ("the Calculator", "Build"):
            time.sleep(3)
            rows, times = page.locator(".ll-table tbody").count(), []
            for extra in range(1, 8):
                added = count_is(".ll-table tbody", f"== {rows + extra}")
                button = page.get_by_label(f"Duplicate {layer}", exact=True)
                times.append(button.evaluate(CLICK_UNTIL, added))
                time.sleep(1)
            row(f"an edit in {place}, {experiment.name}", spread(times, " ms", 0))
            if place != "Build":
                every_row(page, experiment.name)
                page.get_by_role("button", name="Open in Build").click()


def every_row(page, name):
    """Undo and Redo of a new input size, which changes each row and the whole drawing."""
    box, times = page.locator('input[aria-label="Input shape"]'), []
    box.fill("333, 333, 3")
    box.press("Enter")
    for label in ("Undo", "Redo") * 3 + ("Undo",):
        time.sleep(2)
        is_new = "document.querySelector('.ll-table tbody').textContent.includes('333')"
        shown = "!" * (label == "Undo") + is_new
        times.append(page.get_by_role("button", name=label).evaluate(CLICK_UNTIL, shown))
    row(f"another input size in the Calculator, {name}", spread(times, " ms", 0))
    time.sleep(2)


def first_point(bench, page, home, preset, button):
    ours, theirs = [], []
    for _ in range(bench.rounds):
        bench.layerlab("shutdown")  # so that no compiled step is at hand
        theirs.append(bench.peer(load_experiment(preset))[1])
        page.goto(home)
        time.sleep(10)
        drawn = count_is(".scatterlayer :is(.point, .js-line)", "> 0")
        ours.append(page.get_by_role("button", name=button).evaluate(CLICK_UNTIL, drawn) / 1000)
        page.get_by_text(re.compile(r"[1-9]\d* of \d+ epochs")).wait_for()
        run = bench.layerlab("list")[0][0]["id"]
        bench.layerlab("stop", run)
    script = f"a fresh Keras script's first batch: {spread(theirs, ' s', 1)}"
    row(f"Train to the first point, {preset}", f"{spread(ours, ' s', 1)}; {script}")
