"""The Calculator, and graphs in Build, in a real browser."""

import json
import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from lab.experiment import parse_experiment
from lab.presets import load_experiment
from tests.pages.driving import (
    HOSTILE,
    choose,
    download,
    expect_layers,
    expect_state,
    go,
    menu,
    popover,
    press,
    row,
    settle,
    start_from,
    type_in,
)
from tests.test_exchange import OLD, functional, layer


def total(page, key):
    return page.locator(f'.ll-figures [data-id="{key}"]')


def test_formulas_comparing_plotting_fitting_and_repairing(page):
    go(page, "Calculator")
    expect(total(page, "params")).to_contain_text("421.9 k")  # Build's network, to begin with
    start_from(page, "three-convolutions")
    row(page, "conv1").locator("[data-opens=output_shape]").click()
    expect(row(page, "conv1")).to_contain_text("⌊(39+0−3)/1⌋+1 = 37")
    total(page, "training_memory").click()
    expect(page.locator(".st-key-explained")).to_contain_text("2×25,340×4 = 202,720")
    choose(page, "Precision", "float16")
    expect(page.locator(".st-key-explained")).to_contain_text("2×25,340×2 = 101,360")

    press(page, "Pin as A")
    type_in(page, "Filters", 20)
    expect(row(page, "conv2")).to_contain_text("+5.0 k")
    page.reload()
    expect(row(page, "conv2")).to_contain_text("+5.0 k")
    press(page, "Changes", "tab")
    expect(row(page, "conv1")).to_contain_text("filters 10 → 20")
    press(page, "Where it sits", "tab")
    expect(page.locator(".js-plotly-plot .barlayer .trace")).to_have_count(4)
    press(page, "Plot", "tab")
    choose(page, "Against", "conv1.filters")
    expect(page.get_by_text("MACs against conv1.filters")).to_be_visible()
    press(page, "Fit under", "tab")
    type_in(page, "Budget", "5k")
    expect(page.get_by_text(re.compile(r"it takes 4,\d\d\d parameters"))).to_be_visible()

    press(page, "Layers", "tab")
    type_in(page, "Input shape", "9 x 9 x 3")
    press(page, "Set conv3's padding to same")
    expect(row(page, "flat").locator(".number").first).not_to_have_text("–")
    expect(page.get_by_role("alert")).to_have_count(0)
    go(page, "Build")
    expect(row(page, "conv_1")).to_be_visible()  # untouched


def test_rewrites_exports_and_the_link(page, browser, server):
    go(page, "Calculator")
    start_from(page, "window-classifier")
    press(page, "Rewrite dense layers as convolutions")
    type_in(page, "Input shape", "16, 16, 3")
    expect(row(page, "head")).to_contain_text("2×2×4")
    page.locator('.ll-drawing [data-id="fc1"]').click()
    press(page, "Add a 1×1 bottleneck here")
    names = ["conv", "pool", "bottleneck_1", "fc1", "fc2", "head"]
    expect_layers(page, *names)

    press(page, "Export")
    type_in(page, "Name", HOSTILE)
    assert "head,Conv2D,2×2×4" in download(page, "Table as CSV")
    assert "| head | Conv2D | 2×2×4 |" in download(page, "Table as Markdown")
    assert "keras.Input((16, 16, 3)" in download(page, "Keras code")
    assert "bottleneck_1" in "".join(
        ElementTree.fromstring(download(page, "Drawing as SVG")).itertext()
    )
    link = page.get_by_test_id("stCode").inner_text().strip()
    assert link == page.url and server.token not in link

    other = browser.new_page()
    other.goto(server.url)
    other.goto(link)
    expect_layers(other, *names)
    expect(other.locator(".ll-figures")).to_contain_text(HOSTILE[:24])
    other.goto(link[:-20])
    expect(other.get_by_role("alert")).to_contain_text("cut short")
    other.close()


def test_a_what_if_goes_back_to_build_with_its_data_sweep_and_learning_rate(page):
    go(page, "Build")
    start_from(page, "row-lstm")
    press(page, "What if")
    choose(page, "Optimiser", "SGD")
    choose(page, "Optimiser", "Adam")
    type_in(page, "Input shape", "28, 56, 1")
    press(page, "Set rows's target_shape to -1×28")
    row(page, "lstm").click(position={"x": 90, "y": 12})
    settle(page)
    type_in(page, "Units", 32)
    press(page, "Open in Build")
    result, before = parse_experiment(download(page, "Download")), load_experiment("row-lstm")
    assert (result.data, result.sweep, result.training) == (
        before.data,
        before.sweep,
        before.training,
    )
    assert (result.model.input, result.model.layers[1].units) == (None, 32)


def test_importing_measuring_and_refusing(page):
    def upload(document):
        content = json.dumps(document).encode()
        file = {"name": "model.json", "mimeType": "application/json", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)

    go(page, "Calculator")
    popover(page, "Open")
    upload(functional(layer("Lambda", "magic", "in")))
    expect(page.get_by_role("alert")).to_contain_text("magic (Lambda)")
    upload(OLD)
    expect_layers(page, "conv_1", "bn", "input_2", "add")
    expect(page.get_by_text("Left out kernel_constraint")).to_be_visible()
    press(page, "Measure here", "tab")
    press(page, "Measure")
    expect(page.locator(".st-key-what-if .ll-figures b").first).to_have_text(re.compile(r"\d ms"))
    start_from(page, "three-billion-weights")
    expect(total(page, "params")).to_contain_text("3.0 G")
    type_in(page, "Batch size", 10**7)
    press(page, "Measure")
    expect(page.get_by_role("alert")).to_contain_text("TB of memory")


def test_building_training_and_inspecting_a_graph(page):
    go(page, "Build")
    start_from(page, "blank")
    row(page, "input").click()
    settle(page)
    menu(page, "Block", "ResidualBlock")
    type_in(page, "Filters", 4)
    type_in(page, "Strides", 4)
    type_in(page, "Repeat", 2)
    page.get_by_label("Unfold residualblock_1").click()
    expect_layers(page, *("residualblock_1", "repeat 1", "repeat 2"), "flatten_1", "output_1")
    page.get_by_label("Fold residualblock_1", exact=True).click()
    settle(page)
    menu(page, "Convolution", "Conv2D")
    menu(page, "Join", "Add")
    press(page, "Add a 1×1 projection on residualblock_1")
    menu(page, "Dense", "Output")
    press(page, "Add GlobalAveragePooling2D before output_2")
    press(page, "Training", "tab")
    type_in(page, "Epochs", 1)
    press(page, "Train")
    expect_state(page, "done")
    press(page, "Inspect")
    page.locator('.ll-journey [data-id="add_1"]').click()
    expect(page.locator(".ll-maps img")).to_have_count(32)
