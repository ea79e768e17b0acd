"""The whole loop, as a user does it, in a real browser."""

import re
import shutil

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from lab.jobs.queue import follow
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


def test_empty_pages_say_what_to_do_and_a_deep_link_works_first(page, server):
    for path, title in (
        ("inspect", "Nothing to inspect"),
        ("runs", "No runs"),
        ("sweeps", "No sweeps"),
    ):
        page.goto(f"{server.root}/{path}")
        expect(page.get_by_text(f"{title} yet")).to_be_visible()
    press(page, "Choose what to search")
    expect(row(page, "conv_1")).to_be_visible()


def test_one_click_training_then_comparing_and_inspecting(page, terminal, server):
    press(page, "Train the CNN")
    expect(page.get_by_text(re.compile(r"[1-9] of 15 epochs, .* left"))).to_be_visible()
    expect(page.locator(".js-plotly-plot .js-line").first).to_be_attached()
    press(page, "Stop")
    expect_state(page, "stopped")
    cnn = terminal.json("list")[0]["id"]

    go(page, "Home")
    press(page, "Train the LSTM")
    expect_state(page, "done")
    lstm = terminal.json("list")[0]
    expect(page.locator(".ll-figures")).to_contain_text(f"{lstm['best']['val_accuracy']:.4f}")
    page.get_by_label(f"Compare {cnn}").click()
    legend = page.locator(".js-plotly-plot").first.locator(".legendtext")
    expect(legend).to_have_text([f"row-lstm ({lstm['id']})", f"small-cnn ({cnn})"])

    press(page, "Inspect")
    expect(page.locator(".ll-gates b")).to_have_count(6)
    expect(page.get_by_text("How much gradient reaches each step")).to_be_visible()
    choose(page, "Beside", f"small-cnn ({cnn})")
    maps = page.locator(".ll-maps img")
    expect(maps).to_have_count(32)
    page.locator('.ll-journey [data-id="conv_2"]').click()
    expect(maps).to_have_count(64)
    before = maps.first.get_attribute("src")
    page.locator(".st-key-gallery figure").nth(3).click()
    expect(maps.first).not_to_have_attribute("src", before)
    page.locator('.ll-journey [data-id="output_1"]').last.click()
    expect(page.get_by_text("Probabilities")).to_be_visible()

    page.goto(f"{server.root}/runs?run={cnn}")
    popover(page, "Edit")
    type_in(page, "New name", HOSTILE)
    expect(page.locator(".ll-heading h3")).to_have_text(HOSTILE)
    press(page, "Clone")
    expect(page.locator('input[aria-label="Name"]')).to_have_value(HOSTILE)
    page.goto(f"{server.root}/runs?run={cnn}")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(row(page, cnn)).to_have_count(0)
    assert [run["id"] for run in terminal.json("list")] == [lstm["id"]]


def test_data_from_a_path_and_from_uploads(page, squares, tmp_path):
    for index, (pixels, label) in enumerate(zip(*np.load(squares).values(), strict=True)):
        folder = tmp_path / "pictures" / ["<b>top", "_middle_", "bottom"][label]
        folder.mkdir(parents=True, exist_ok=True)
        if index < 60:
            Image.fromarray(pixels).save(folder / f"{index}.png")
    (folder / "broken.png").write_text("no picture")
    figures = page.locator(".ll-figures b")

    go(page, "Data")
    expect(figures).to_have_text(["8,500", "1,500", "2,000", "10", "28×28×1"])
    expect(page.locator(".ll-rows img")).to_have_count(100)
    press(page, "Path", "radio")
    type_in(page, "Path on this machine", tmp_path / "nowhere.zip")
    expect(page.get_by_role("alert")).to_contain_text("no such file or folder")
    type_in(page, "Path on this machine", squares)
    type_in(page, "Validation", 0.2)
    expect(figures).to_have_text(["98", "30", "22", "3", "8×8×1"])

    press(page, "Upload", "radio")
    archive = shutil.make_archive(tmp_path / "pictures", "zip", tmp_path / "pictures")
    page.locator(".st-key-file-0 input[type=file]").set_input_files(archive)
    expect(page.locator(".ll-rows > span")).to_have_text(["<b>top", "_middle_", "bottom"])
    expect(page.get_by_text("1 file was skipped")).to_be_visible()
    shutil.copytree(tmp_path / "pictures/bottom", tmp_path / "earlier/only")
    for turn, name in enumerate(["earlier", "pictures"], 1):
        page.locator(f".st-key-folder-{turn} input[type=file]").set_input_files(tmp_path / name)
        expect(page.locator(".ll-heading h3")).to_have_text(name)
        settle(page)
    type_in(page, "Image size", 16)
    expect(figures.last).to_have_text("16×16×1")
    type_in(page, "Image size", "6 x 4")
    expect(figures).to_have_text(["39", "12", "9", "3", "6×4×1"])

    go(page, "Build")
    start_from(page, "mlp")
    expect(row(page, "input")).to_contain_text("pictures")
    expect(row(page, "output_1")).to_contain_text("3 units")
    page.reload()
    press(page, "Undo")
    expect(row(page, "conv_1")).to_be_visible()


def test_building_a_network(page, tmp_path):
    go(page, "Build")
    start_from(page, "blank")
    row(page, "input").click()
    settle(page)
    menu(page, "Convolution", "Conv2D")
    type_in(page, "Filters", 8)
    expect(row(page, "conv2d_1").locator(".number")).to_have_text(["28×28×8", "80", "56.4 k"])
    type_in(page, "Filters", 0)
    expect(page.get_by_role("alert")).to_contain_text("greater than or equal to 1")
    choose(page, "Kernel initialiser", "he_normal")
    type_in(page, "Kernel L2", "1e-4")
    menu(page, "Pooling", "MaxPooling2D")
    type_in(page, "Pool size", 7)
    page.get_by_label("Duplicate maxpooling2d_1").click()
    expect(row(page, "maxpooling2d_2")).to_contain_text(
        'a 7×7 pool does not fit its 4×4 input. Use padding "same", or remove maxpooling2d_1.'
    )
    expect(page.get_by_role("button", name="Train")).to_be_disabled()
    page.get_by_label("Delete maxpooling2d_2").click()
    expect_layers(page, "conv2d_1", "maxpooling2d_1", "flatten_1", "output_1")

    settle(page)
    row(page, "maxpooling2d_1").drag_to(row(page, "conv2d_1"))
    expect_layers(page, "maxpooling2d_1", "conv2d_1", "flatten_1", "output_1")
    expect(page.locator('.ll-drawing [data-id="maxpooling2d_1"]')).to_contain_text("4×4×1")
    press(page, "Undo")
    expect_layers(page, "conv2d_1", "maxpooling2d_1", "flatten_1", "output_1")
    press(page, "Redo")
    expect_layers(page, "maxpooling2d_1", "conv2d_1", "flatten_1", "output_1")

    press(page, "Training", "tab")
    choose(page, "Optimiser", "SGD")
    type_in(page, "Momentum", 0.9)
    type_in(page, "Global clip norm", 2)
    page.get_by_text("Nesterov", exact=True).click()
    settle(page)
    page.reload()
    expect_layers(page, "maxpooling2d_1", "conv2d_1", "flatten_1", "output_1")

    (file := tmp_path / "mine.yaml").write_text(download(page, "Download"))
    experiment = load_experiment(file)
    conv, sgd = experiment.model.layers[1], experiment.training.optimizer
    assert (conv.filters, conv.kernel_initializer, conv.kernel_regularizer.l2) == (
        8,
        "he_normal",
        1e-4,
    )
    assert (sgd.type, sgd.momentum, sgd.nesterov, sgd.global_clipnorm) == ("SGD", 0.9, True, 2)

    start_from(page, "mlp")
    popover(page, "Open")
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "bad.yaml", "mimeType": "text/yaml", "buffer": b"modle: {}"})
    expect(page.get_by_role("alert")).to_contain_text('Did you mean "model"?')
    upload.set_input_files(file)
    expect_layers(page, "maxpooling2d_1", "conv2d_1", "flatten_1", "output_1")


def test_sweeping_and_opening_the_winner(page, terminal):
    go(page, "Build")
    start_from(page, "blank")
    menu(page, "Dense", "Dense")
    expect(page.get_by_role("button", name="Sweep", exact=True)).to_be_disabled()
    page.locator('[class*="st-key-marks"]').get_by_text("Units").click()
    settle(page)
    press(page, "Training", "tab")
    type_in(page, "Epochs", 3)
    page.locator('[class*="st-key-marks"]').get_by_text("Learning rate").click()
    settle(page)
    press(page, "Search", "tab")
    type_in(page, "Values", "16, 24")
    type_in(page, "High", 0.003)
    type_in(page, "Trials", 5)
    press(page, "Sweep 2 settings")
    expect_state(page, "done")

    sweep = terminal.json("list")[0]
    winner = terminal.json("show", sweep["best"])
    leaders = page.locator(".ll-table tbody")
    expect(leaders).to_have_count(5)
    expect(leaders.first).to_have_attribute("data-id", winner["id"])
    expect(page.locator('[class*="st-key-axes"] .scatterlayer .js-line')).to_have_count(5)
    axes = ["dense_1.units", "learning_rate", "val_accuracy"]
    expect(page.locator('[class*="st-key-axes"] .xtick')).to_have_text(axes)

    popover(page, "Download CSV")
    assert len(download(page, "Trials").splitlines()) == 6
    page.keyboard.press("Escape")
    settle(page)
    popover(page, "Train more")
    type_in(page, "Further trials", 1)
    press(page, "Train 1 more trial")
    expect(leaders).to_have_count(6)
    expect_state(page, "done")
    winner = terminal.json("show", terminal.json("show", sweep["id"])["best"])

    press(page, "Open the winner in Build")
    units, rate = winner["values"].values()
    assert units in (16, 24) and rate <= 0.003
    expect(row(page, "dense_1")).to_contain_text(f"{units} units")


def test_training_carries_on_without_the_tab_or_the_server(browser, terminal, serving):
    with serving([*terminal.command, "ui", "--port", "0", "--no-browser"]) as server:
        page = browser.new_page()
        page.goto(server.url.replace("/?", "/build?"))
        start_from(page, "row-lstm")
        press(page, "Train")
        expect_state(page, "running")
        page.close()
    run = terminal.workspace.runs()[0]
    *_, last = follow(run)
    assert (last.state, last.name) == ("done", "row-lstm")
