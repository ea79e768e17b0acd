"""Setting a training up, and acting on what it shows, in a real browser."""

import csv
import re

import pytest
from playwright.sync_api import expect

from lab.experiment import parse_experiment
from tests.pages.driving import (
    HOSTILE,
    choose,
    download,
    expect_state,
    go,
    popover,
    press,
    row,
    settle,
    start_from,
    type_in,
)


def unfold(page, label):
    page.get_by_text(label, exact=True).click()
    page.wait_for_timeout(800)  # a menu opened while the fold slides would close again
    settle(page)


def box(page, label):
    return page.locator(f'input[aria-label="{label}"]')


def traces(page, chart=0):
    return page.locator(".js-plotly-plot").nth(chart).evaluate("plot => plot.data")


def test_the_forms_speak_the_courses_language_and_kerass(page):
    go(page, "Build")
    start_from(page, "mlp")
    press(page, "Network", "tab")
    type_in(page, "λ (course)", 1.7)
    expect(box(page, "Kernel L2")).to_have_value("0.0001")
    type_in(page, "keep_prob (course)", 0.8)
    expect(row(page, "drop")).to_contain_text("rate 0.2")
    choose(page, "Kernel initialiser", "lecun_normal (the course's Xavier)")
    press(page, "Use this one everywhere")

    press(page, "Training", "tab")
    choose(page, "Optimiser", "SGD")
    type_in(page, "Momentum", 0.9)
    type_in(page, "α (course)", 0.5)
    choose(page, "Schedule", "StepDecay")
    expect(page.locator(".js-plotly-plot")).to_be_visible()
    assert sorted(set(traces(page)[0]["y"])) == pytest.approx([0.0125, 0.025, 0.05])
    unfold(page, "Label smoothing and class weights")
    choose(page, "Class weights", "by class")
    type_in(page, "Weights by class", "Shirt: 3, Ankle boot: 0.5")
    unfold(page, "Device and precision")
    expect(page.locator(".ll-formulas")).to_contain_text("of memory")

    experiment = parse_experiment(download(page, "Download"))
    hidden = experiment.model.settled_layers[1]
    assert (hidden.kernel_initializer, hidden.kernel_regularizer.l2) == ("lecun_normal", 1e-4)
    assert experiment.training.class_weights == {"Shirt": 3, "Ankle boot": 0.5}

    unfold(page, "Find a learning rate")
    press(page, "Run the test")
    use = page.get_by_role("button", name=re.compile(r"^Use 0\."))
    rate = use.inner_text().split()[1]
    use.click()
    expect(box(page, "Learning rate")).to_have_value(rate)


def test_from_a_finding_to_a_group_and_the_table(page, terminal, server):
    go(page, "Build")
    start_from(page, "mlp")
    press(page, "Training", "tab")
    type_in(page, "Learning rate", 0.000001)
    type_in(page, "Epochs", 4)
    press(page, "Train")
    expect(page.get_by_text("The learning rate is too low")).to_be_visible()
    slow = terminal.json("list")[0]["id"]
    press(page, "Raise the learning rate")
    expect(page.locator('[data-verdict="helped"]').first).to_contain_text("It helped")
    better = terminal.json("list")[0]

    press(page, "Step", "radio")
    star = next(each for each in traces(page) if each["name"].endswith("best epoch"))
    assert (star["x"], star["y"]) == (
        [133 * better["best_epoch"]],
        [better["best"]["val_accuracy"]],
    )
    assert traces(page)[-1]["y"] == [0.1, 0.1]
    press(page, "Layers", "tab")
    row(page, "dense_1").click()
    expect(page.get_by_text("Weights of dense_1")).to_be_visible()
    press(page, "Compare", "tab")
    expect(page.locator(".ll-diff tbody th")).to_have_text(["learning_rate"])
    expect(page.locator(".st-key-lineage")).to_contain_text("Raise the learning rate")

    press(page, "Curves and diagnosis", "tab")
    popover(page, "Train more")
    press(page, "Train 10 more epochs")
    expect(page.locator(".ll-figures")).to_contain_text("14 of 14")
    expect_state(page, "done")
    popover(page, "Repeat")
    type_in(page, "Runs", 2)
    press(page, "Repeat with 2 seeds")
    expect(page.locator(".ll-figures")).to_contain_text("Mean of 2 seeds")
    expect(page.get_by_text("Shaded: ± one deviation")).to_be_visible()

    press(page, "All runs", "tab")
    row(page, slow).get_by_text("Add…").click()
    page.locator("textarea").fill(HOSTILE)
    type_in(page, "Tags", "slow, =1+1")
    press(page, "Sort by Best")
    expect(page.locator(".ll-table tbody").last).to_have_attribute("data-id", slow)
    rows = list(csv.DictReader(download(page, "Download CSV").splitlines()))
    assert (rows[-1]["tags"], rows[-1]["note"]) == ("slow, =1+1", HOSTILE)
    assert {key for key in rows[0] if "." in key} == {
        f"training.{key}" for key in ("optimizer.learning_rate", "seed", "epochs", "early_stopping")
    }
    type_in(page, "Filter", "slow")
    expect(page.locator(".ll-table tbody")).to_have_count(1)
    row(page, slow).get_by_text("mlp").click()
    expect(page.locator(".ll-remarks")).to_contain_text(HOSTILE)

    press(page, "Clone")
    press(page, "Training", "tab")
    type_in(page, "Epochs", 5000)
    press(page, "Train")
    expect(page.locator(".ll-heading")).to_contain_text(f"from {slow}")
    expect_state(page, "running")
    press(page, "Stop")
    press(page, "Resume")
    expect_state(page, "running")
    press(page, "Stop")
    expect_state(page, "stopped")
