"""The sequence tasks' own views, in a real browser."""

import pytest
from driving import HOSTILE, download, go, press, settle, type_in
from playwright.sync_api import expect
from sequences import EMBEDDING, beeps, reversals, story

CONV = {"type": "Conv1D", "filters": 8, "kernel_size": 3, "padding": "causal"}
LOOKING = [EMBEDDING, {"type": "Decoder"}, EMBEDDING, {"type": "CrossAttention", "key_dim": 8}]


@pytest.fixture
def opened(terminal, server, page):
    """Trains a small network, and shows it in Inspect."""

    def open_one(task, source, layers):
        document = {"task": task, "data": source(terminal.folder), "training": {"epochs": 2}}
        file = terminal.file(document | {"model": {"layers": [*layers, "Output"]}})
        page.goto(f"{server.root}/inspect?run={(id := terminal.json('train', file)['id'])}")
        return id

    return open_one


def test_a_language_model_writes_and_keeps_a_prompt_as_text(opened, page, terminal):
    id = opened("language_model", story, [EMBEDDING, CONV])
    page.get_by_role("textbox", name="Prompt").fill(HOSTILE)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".ll-page")).to_have_text(terminal.json("generate", id, HOSTILE)["text"])
    press(page, "Surprise", "tab")
    expect(page.locator(".ll-surprise [data-id]")).to_have_count(99)
    go(page, "Runs")
    press(page, "Samples", "tab")
    expect(page.locator(".ll-samples tbody tr")).to_have_count(2)


def test_words_are_found_and_saved(opened, page, terminal):
    id = opened("word_vectors", story, [EMBEDDING])
    type_in(page, "Find a word", "SEA1")
    near = [each["word"] for each in terminal.json("vectors", id, "--near", "sea1")[:8]]
    expect(page.get_by_role("tabpanel").locator(".ll-answer span")).to_have_text(near)
    expect(page.get_by_text("Round SEA1")).to_be_visible()
    assert download(page, "Save as word2vec text").startswith("24 8\n")


def test_a_search_and_its_mistakes(opened, page, terminal):
    id = opened("seq2seq", reversals, LOOKING)
    expect(page.get_by_text("The beam", exact=True)).to_be_visible()
    expect(page.get_by_text("Where crossattention_1 looks")).to_be_visible()
    result = terminal.json("evaluate", id, "--validation")
    wrong = sum(each["mistakes"] for each in result["breakdown"].values())
    press(page, "Mistakes", "tab")
    expect(page.get_by_text(f"{wrong} of {result['examples']} validation examples")).to_be_visible()


def test_frames_collapse_into_the_greedy_answer(opened, page):
    opened("ctc", beeps, [CONV])
    expect(page.get_by_text("Each frame's probabilities")).to_be_visible()
    settle(page)
    kept = page.locator(".ll-collapsing > div").nth(2).locator(".ll-symbol").all_inner_texts()
    assert len(kept) == len(page.locator(".ll-collapsing b").inner_text().replace("[unknown]", "?"))
