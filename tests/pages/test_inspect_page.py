"""Inspect and the reports, on classes whose names are markup."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.pages.driving import HOSTILE, choose, download, popover, press

CLASSES = [HOSTILE, "</script><img src=x>", "'\"&amp;"]


@pytest.fixture(scope="module")
def sweep(terminal, squares):
    arrays = dict(np.load(squares))
    arrays["y"][::5] = (arrays["y"][::5] + 1) % 3  # so that there are mistakes
    np.savez(terminal.folder / "named.npz", class_names=CLASSES, **arrays)
    conv = {
        "type": "Conv2D",
        "name": "conv",
        "filters": 512,
        "kernel_size": 3,
        "activation": "relu",
    }
    document = {
        "name": CLASSES[1],
        "data": {"source": "named.npz"},
        "model": {"layers": [conv, "Flatten", "Output"]},
        "training": {"epochs": 3},
        "sweep": {"trials": 2, "space": {"training.batch_size": {"values": [16, 32]}}},
    }
    return terminal.json("sweep", terminal.file(document))


def test_every_tab_of_a_convolutional_network(page, server, terminal, sweep, squares):
    page.goto(f"{server.root}/inspect?run={sweep['id']}")
    maps = page.locator(".ll-maps figure")
    expect(maps).to_have_count(64)
    maps.nth(5).click()
    expect(page.locator(".ll-stage")).to_contain_text(
        f"Channel {maps.nth(5).get_attribute('data-id')}"
    )
    page.locator(".ll-cells").hover(position={"x": 2, "y": 2})
    expect(page.locator(".ll-readout")).to_contain_text(re.compile("row 0, column 0.*sees 3×3"))
    expect(page.locator(".ll-input > .ll-on").first).to_have_attribute(
        "style", re.compile("0% 62.5% 62.5% 0%")
    )

    press(page, "Channels", "tab")
    expect(page.locator(".ll-channels section > img")).to_have_count(9)
    page.locator('.st-key-filters [data-id="20"]').click()
    expect(page.locator(".ll-channels b").first).to_have_text("Channel 18")
    press(page, "Representation", "tab")
    expect(page.locator(".legendtext")).to_have_text(CLASSES)
    expect(page.locator(".st-key-neighbours figure")).to_have_count(8)
    before = (in_view := page.locator(".st-key-in-view")).inner_text()
    page.locator(".scatterlayer .trace").nth(2).locator(".point").last.click(force=True)
    expect(in_view).not_to_have_text(before, use_inner_text=True)

    result = terminal.json("evaluate", sweep["id"], "--validation")
    press(page, "Scores", "tab")
    expect(page.locator(".ll-sheet b").first).to_have_text(f"{result['metrics']['accuracy']:.4f}")
    expect(page.get_by_text(re.compile("ROC: area"))).to_be_visible()
    press(page, "Mistakes", "tab")
    wrong = round(result["examples"] * (1 - result["metrics"]["accuracy"]))
    expect(page.locator(".st-key-mistakes figure")).to_have_count(wrong)
    (cell := page.locator('.ll-confusion [data-id="1 1"]')).click()
    expect(page.locator(".st-key-mistakes figure")).to_have_count(int(cell.inner_text()))
    page.locator(".st-key-mistakes figure").last.click()
    expect(page.locator(".st-key-in-view")).to_contain_text(f"whose target is {CLASSES[1]}")

    press(page, "Why this answer", "tab")
    choose(page, "Beside", "Itself before training")
    expect(page.locator("[data-method] img")).to_have_count(6)
    Image.fromarray(np.load(squares)["x"][1]).save(own := terminal.folder / "own.png")
    popover(page, "Use your own example")
    page.locator("input[type=file]").set_input_files(own)
    expect(page.locator(".st-key-in-view")).to_contain_text("own.png")
    page.keyboard.press("Escape")
    assert '<table class="ll-confusion"' in download(page, "Report")
    expect(page.locator(".ll-problem")).to_have_count(0)


def test_reports_open_offline_and_keep_text_as_text(browser, terminal, sweep):
    trials = [trial["id"] for trial in sweep["trials"]]
    wanted = {
        (trials[0],): ["Curves", "Findings", "Scores", "Mistakes", "Architecture", "Settings"],
        tuple(trials): ["Settings that differ", "Mistakes", "Mistakes"],
        (sweep["id"],): ["Search", "Leaderboard", "Mistakes"],
    }
    for ids, sections in wanted.items():
        path = terminal.folder / terminal.json("report", *ids, "--out", "report.html")["out"]
        assert str(terminal.folder) not in path.read_text("utf-8")
        page, faults = browser.new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error, faults=faults: faults.append(error))
        page.on(
            "request", lambda r, faults=faults: r.url.startswith("data:") or faults.append(r.url)
        )
        page.goto(path.as_uri())
        expect(page.locator(".js-plotly-plot")).to_have_count(page.locator(".ll-chart").count())
        expect(page.locator("h2")).to_contain_text(sections)
        expect(page.locator(".ll-confusion").first.locator("tbody th")).to_have_text(CLASSES)
        assert faults == [path.as_uri()] and not page.locator('img[src="x"], .ll-problem').count()
        page.context.close()
    assert "folder that exists" in terminal.refusal("report", sweep["id"], "--out", "no/where.html")
