"""The Sweeps page on 2,000 synthetic trials, in Chromium, which shares the machine"""

import time

from benchmarks.bench import header, row, spread
from benchmarks.pages import CLICK_UNTIL, dashboard
from benchmarks.synthetic import OBJECTIVE, SPACE, experiment_of, swept
from lab.store import Recorder, State, Sweep, Workspace
from lab.store.files import append_records

TRIALS = 2000
MORE = {
    "training.batch_size": {"values": [32, 64, 128]},
    "model.layers.hidden.activation": {"values": ["relu", "elu", "tanh"]},
}
DRAWS = "[...document.querySelectorAll('[data-draws]')].reduce((n, x) => n + +x.dataset.draws, 0)"


def stored(workspace, trials=TRIALS):
    experiment, sweep = experiment_of(SPACE | MORE, trials=trials), workspace.reserve(Sweep)
    sweep.create(experiment, OBJECTIVE, trials)
    for number, trial in enumerate(swept(trials, space=SPACE | MORE).trials, 1):
        run, facts = sweep.trial(number), trial.header
        run.create(experiment, OBJECTIVE, facts.planned, values=facts.values, costs=facts.costs)
        append_records(run.history_file, trial.history)
        with Recorder(run) as recorder:
            recorder.finish(trial.state)
    with Recorder(sweep) as recorder:
        recorder.finish(State.DONE)
    return sweep


def drawn(*keys):
    return " && ".join(
        f"document.querySelector('[class*=st-key-{x}-sweep] [data-draws]')" for x in keys
    )


def measure(bench):
    sweep = stored(Workspace(bench.folder / "runs"))
    tabs = {
        "What matters": drawn("slices"),
        "Pairs": drawn("contour"),
        "Cost": drawn("pareto"),
        "Progress": drawn("best", "trials", "axes"),
    }
    header("what", "time")
    with dashboard(bench) as (page, _):
        page.set_viewport_size({"width": 1280, "height": 1000})
        time.sleep(10)
        link = page.get_by_test_id("stTopNavLink").filter(has_text="Sweeps")
        row("the first visit", f"{link.evaluate(CLICK_UNTIL, tabs['Progress']):.0f} ms")
        times = {}
        for turn in range(5):
            for name, condition in tabs.items():
                time.sleep(1.5)
                took = page.get_by_role("tab", name=name).evaluate(CLICK_UNTIL, condition)
                times.setdefault(f"the tab {name}", []).append(took)
            times.setdefault("a selection, on all three charts", []).append(select(page, turn))
            for name, target in (
                ("clearing it", page.get_by_role("button", name="Clear")),
                ("picking a trial", page.locator(".ll-table tbody").nth(turn + 1)),
            ):
                time.sleep(1.5)
                took = target.evaluate(CLICK_UNTIL, f"{DRAWS} >= {page.evaluate(DRAWS) + 3}")
                times.setdefault(name, []).append(took)
        for name, each in times.items():
            row(name, spread(each, " ms", 0))
    row("`layerlab show`", spread([bench.layerlab("show", sweep.id)[1] for _ in range(3)], " s"))


def select(page, turn):
    time.sleep(1.5)
    box, before = page.locator(".nsewdrag").first.bounding_box(), page.evaluate(DRAWS)
    page.mouse.move(box["x"] + 20 + 10 * turn, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
    time.sleep(0.5)
    started = time.perf_counter()
    page.mouse.up()
    page.wait_for_function(f"{DRAWS} >= {before + 3}")
    return 1000 * (time.perf_counter() - started)
