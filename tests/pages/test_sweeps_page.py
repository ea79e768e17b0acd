import re

from playwright.sync_api import expect

from tests.pages.driving import (
    download,
    expect_state,
    go,
    popover,
    press,
    settle,
    start_from,
    type_in,
)

RATE, UNITS = "training.optimizer.learning_rate", "model.layers.hidden.units"


def drag(page, area, start, end):
    box = area.bounding_box()
    for (x, y), press_or_release in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        press_or_release()
    settle(page)


def test_a_dragged_region_filters_survives_updates_and_starts_a_round(page, terminal, squares):
    layers = ["Flatten", {"type": "Dense", "name": "hidden", "units": 4}, "Output"]
    space = {RATE: {"low": 1e-5, "high": 1e-1, "scale": "log"}, UNITS: {"values": [4, 8]}}
    document = {
        "data": {"source": str(squares)},
        "model": {"layers": layers},
        "training": {"epochs": 3, "objective": "val_loss"},
        "sweep": {"space": space, "trials": 12},
    }
    id = terminal.json("sweep", terminal.file(document))["id"]
    go(page, "Sweeps")
    press(page, "What matters", "tab")
    expect(page.locator(".st-key-importance .bars .point")).to_have_count(2)
    drag(page, page.locator('[class*="st-key-slices"] .nsewdrag').first, (0.5, 0.01), (0.99, 0.99))
    words = page.locator(".st-key-selection").inner_text()
    low, high = map(float, re.search(r"learning_rate (\S+) to ([\d.]+)", words).groups())
    assert 5e-4 < low < 2e-3

    def expect_only_the_region():
        trials = terminal.json("show", id)["trials"]
        inside = {x["id"] for x in trials if low <= x["values"][RATE] <= high}
        rows = page.locator(".ll-table tbody")
        expect(page.locator(".st-key-selection")).to_contain_text(f"{len(inside)} of {len(trials)}")
        expect(rows).to_have_count(len(inside))
        assert {row.get_attribute("data-id") for row in rows.all()} == inside

    expect_only_the_region()
    for tab, chart in (("Pairs", "contour"), ("Cost", "pareto"), ("Progress", "best")):
        press(page, tab, "tab")
        expect(
            page.locator(f'[class*="st-key-{chart}"] .scatterlayer .point').first
        ).to_be_visible()
    terminal.json("resume", id, "--trials", 3)
    expect_only_the_region()

    expect_state(page, "done")
    popover(page, "Search this region")
    type_in(page, "Trials", 3)
    press(page, "Start round 2")
    expect(page.locator(".ll-table tbody")).to_have_count(18)
    expect_state(page, "done")
    second = [x["values"][RATE] for x in terminal.json("show", id)["trials"] if x["round"] == 2]
    assert len(second) == 3 and all(low <= rate <= high for rate in second)

    drag(page, page.locator('[class*="st-key-axes"] .nsewdrag'), (0.52, 0.1), (0.52, 0.4))
    expect(page.locator(".st-key-selection")).to_contain_text("hidden.units 8")
    press(page, "Clear")

    popover(page, "Confirm")
    type_in(page, "Best trials", 1)
    type_in(page, "Seeds", 3)
    press(page, "Train 6 runs")
    expect(page.locator(".st-key-standings")).to_contain_text(re.compile("really|within noise"))
    conclusion = terminal.json("show", id)["confirmation"]["conclusion"]
    expect(page.get_by_text(conclusion)).to_be_visible()
    popover(page, "Download CSV")
    assert len(download(page, "Confirmation").splitlines()) == 7


def test_suggesting_a_search_and_marking_branches(page):
    go(page, "Build")
    start_from(page, "row-lstm")
    page.locator(".ll-table tbody").filter(has_text="LSTM").click()
    settle(page)
    press(page, "Search", "tab")
    press(page, "Suggest a search")
    for tab, mark in (("Layer", "Layer type"), ("Training", "Optimiser")):
        press(page, tab, "tab")
        page.locator('[class*="st-key-marks"]').get_by_text(mark).click()
        settle(page)
    text = download(page, "Download")
    assert all(x in text for x in ("SimpleRNN", "training.optimizer.SGD.momentum", ".units"))

    press(page, "Search", "tab")
    type_in(page, "Cluster", "tcp://192.0.2.1:8786")
    page.locator(".st-key-start-sweep button").click()
    expect(page.get_by_role("alert")).to_contain_text("unencrypted")
