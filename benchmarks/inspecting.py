"""Inspect: from a click to its result in Chromium, alone and while two runs train"""

import time

from benchmarks.bench import header, network, row, spread
from benchmarks.pages import CLICK_UNTIL, count_is, dashboard
from lab.experiment import validate, with_values
from lab.presets import load_experiment

FIRST_MAP = "document.querySelector('.ll-maps img')?.src"
# For each network, layers that take turns. ResNet's second has 512 channels.
LAYERS = {
    "small-cnn": ["conv_2", "relu_1", "pool_2", "conv_1"],
    "ResNet-18": ["base.layer2_1", "base.layer4_1", "base.layer3_1", "base.layer1_1"],
    "LeNet, one of the two": ["conv2d_2", "averagepooling2d_1", "averagepooling2d_2", "conv2d_1"],
}
TABS = {
    "Channels": ".ll-nine img",
    "Why this answer": "[data-method] img",
    "Representation": ".st-key-neighbours img",
    "Mistakes": ".ll-confusion td",
    "Scores": ".st-key-calibration .point",
}


def measure(bench):
    cnn = load_experiment("small-cnn")
    layers = [{"type": "Pretrained", "name": "base", "network": "resnet18"}]
    layers += ["GlobalAveragePooling2D", "Output"]
    resnet = {"data": {"source": "synthetic-shapes"}, "model": {"layers": layers}}
    runs = {
        name: bench.layerlab("train", bench.file(with_values(x, {"training.epochs": 2})))[0]["id"]
        for name, x in zip(LAYERS, (cnn, validate(resnet)), strict=False)
    }
    with dashboard(bench) as (page, home):
        page.set_default_timeout(120_000)
        header("view", "first time", "again")
        for name, run in runs.items():
            tabs(page, f"{home}inspect?run={run}", name)
        seconds = bench.layerlab("report", runs["small-cnn"], "--out", bench.folder / "r.html")[1]
        row("layerlab report, small-cnn", f"{seconds:.1f} s", "")
        print()
        header("network", "meanwhile", "another layer", "another example")
        for name, run in runs.items():
            row(name, "nothing", *switches(page, f"{home}inspect?run={run}", LAYERS[name]))
        # LeNet takes one thread, so two of them fill two cores.
        changes = {"training.epochs": 9999, "training.early_stopping": False}
        endless = with_values(network("lenet"), changes)
        busy = [bench.layerlab("train", bench.file(endless), "--detach")[0]["id"] for _ in "ab"]
        wait_until_training(bench, busy)
        for name, run in (runs | {"LeNet, one of the two": busy[0]}).items():
            row(name, "two runs train", *switches(page, f"{home}inspect?run={run}", LAYERS[name]))
        wait_until_training(bench, busy)


def wait_until_training(bench, runs):
    for _ in range(120):
        found = [bench.layerlab("show", run)[0] for run in runs]
        if all(each["state"] == "running" and each["history"] for each in found):
            return
        time.sleep(1)
    raise SystemExit(f"the two runs do not train at once: {[each['state'] for each in found]}")


def tabs(page, url, name):
    page.goto(url)
    page.locator(".ll-maps img").first.wait_for()
    times = {}
    for tab, selector in [*TABS.items()] * 2:
        time.sleep(1)
        shown = count_is(selector, "> 0")
        times.setdefault(tab, []).append(
            page.get_by_role("tab", name=tab).evaluate(CLICK_UNTIL, shown)
        )
    for tab, each in times.items():
        row(f"{tab}, {name}", *(f"{x / 1000:.2f} s" for x in each))


def switches(page, url, layers):
    """Each example is new, so no layer's maps have been seen before."""
    page.goto(f"{url}&layer={layers[-1]}")
    page.locator(".ll-maps img").first.wait_for()
    time.sleep(1)
    for toggle in page.get_by_text("Every layer").all():  # the harder case
        toggle.click()
    by_layer, by_example = [], []

    def click(target):
        time.sleep(0.8)
        before = page.evaluate(FIRST_MAP)
        return target.evaluate(CLICK_UNTIL, f"![undefined, {before!r}].includes({FIRST_MAP})")

    for turn in range(11):
        by_layer.append(click(page.locator(f'.ll-journey [data-id="{layers[turn % 4]}"]')))
        by_example.append(click(page.locator(".st-key-gallery figure").nth(turn + 1)))
    return spread(by_layer, " ms", 0), spread(by_example, " ms", 0)
