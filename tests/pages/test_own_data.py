"""From a table to answers and an export, in the browser."""

import io
import zipfile

import pandas as pd
from playwright.sync_api import expect

from lab.data.locating import BUNDLED
from tests.pages.driving import HOSTILE, download, expect_state, go, press, settle, type_in


def test_a_spreadsheet_becomes_predictions_and_an_export(page, tmp_path):
    table = pd.read_csv(BUNDLED["penguins"]).rename(columns={"island": HOSTILE})
    table.assign(code=table["species"].str[:1]).to_csv(
        tmp_path / "birds.csv", sep=";", decimal=",", index=False
    )
    table[:3].drop(columns="body_mass_g").to_excel(tmp_path / "new.xlsx", index=False)

    go(page, "Predict")
    expect(page.get_by_text("Nothing to predict with yet")).to_be_visible()
    go(page, "Data")
    press(page, "Upload", "radio")
    page.locator(".st-key-file-0 input[type=file]").set_input_files(tmp_path / "birds.csv")
    expect(page.get_by_text("code gives the target away")).to_be_visible()
    expect(page.locator(".ll-sheet td").filter(has_text="<img src=x>")).to_have_count(1)
    page.get_by_label("Role of body_mass_g").select_option(label="target")
    expect(page.locator(".ll-figures b")).to_have_text(["240", "51", "51", "13"])
    settle(page)
    press(page, "Build a network on it")
    press(page, "Train")
    expect_state(page, "done")
    press(page, "Scores", "tab")
    expect(page.locator(".ll-sheet").first.locator("th")).to_have_text(
        ["", "network", "linear", "trivial"]
    )

    go(page, "Predict")
    answer = page.locator(".ll-sheet b")
    before = answer.inner_text()
    type_in(page, "Input 5", 230)  # a longer flipper
    expect(answer).not_to_have_text(before)
    assert float(answer.inner_text().replace(",", "")) > float(before.replace(",", ""))
    press(page, "Upload", "radio")
    page.locator("input[type=file]").set_input_files(tmp_path / "new.xlsx")
    expect(answer).to_have_count(3)
    answers = pd.read_csv(io.StringIO(download(page, "Download 3 answers")))
    assert (answers["prediction"] - table["body_mass_g"][:3]).abs().max() < 700

    press(page, "Export")
    with page.expect_download() as pending:
        page.get_by_role("button", name="Download (").click()
    assert "run-1/predict.py" in zipfile.ZipFile(pending.value.path()).namelist()


def test_augmentation_is_previewed_and_a_slider_freezes_blocks(page):
    go(page, "Data")
    press(page, "Augmentation", "tab")
    pictures = page.locator(".ll-preview img")
    expect(pictures).to_have_count(36)
    plain = pictures.nth(1).get_attribute("src")
    assert plain == pictures.first.get_attribute("src")
    page.get_by_role("slider", name="Rotation").press("PageUp")
    expect(pictures.nth(1)).not_to_have_attribute("src", plain)
    settle(page)
    press(page, "Start from a pretrained one")
    page.get_by_role("slider", name="Frozen blocks").press("ArrowLeft")
    expect(page.get_by_text("12 of 13 blocks frozen").last).to_be_attached()
