"""The searches for an answer, against trying every one."""

from collections import Counter, defaultdict
from itertools import groupby, product
from math import log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.data.buckets import Buckets
from lab.errors import Refusal
from lab.portable import alignments, beams, generating
from lab.portable.batch import real_steps
from lab.portable.decoding import Decoding
from lab.portable.model import Model
from lab.tasks.ngrams import kneser_ney
from lab.tasks.spelling import error_rates

SEEDS = st.integers(0, 10**6)


class Table(Model):
    """The next token's probabilities are a random function of the source and all tokens so far."""

    def __init__(self, seed, tokens=3):
        self.seed, self.tokens, self.shortest = seed, tokens, 1

    def after(self, *ids):
        return np.random.default_rng([self.seed, *ids]).dirichlet(np.ones(self.tokens))

    def run(self, *inputs):
        rows = zip(inputs[0][:, 0], inputs[-1], strict=True)
        return np.array([[self.after(x, *y[: n + 1]) for n in range(len(y))] for x, y in rows])


@given(SEEDS, st.sampled_from([0, 0.7, 1, 2]))
def test_a_wide_beam_equals_exhaustive_search(seed, penalty):
    model, start, longest = Table(seed), 3, 3
    answers = [(*ids, 0) for n in range(longest + 1) for ids in product((1, 2), repeat=n)]
    found = beams.search(model.stepper(np.array([[1], [2]])), 2, start, longest, 24, penalty, 3)
    for source, best in zip((1, 2), found, strict=True):
        logs = {
            ids: sum(log(model.after(source, start, *ids[:n])[id]) for n, id in enumerate(ids))
            for ids in answers
        }
        ranked = sorted(answers, key=lambda ids: -logs[ids] / len(ids) ** penalty)[:3]
        assert [each.ids for each in best] == ranked
        assert [each.log_probability for each in best] == pytest.approx([logs[x] for x in ranked])


@given(SEEDS)
def test_a_beam_of_one_is_greedy(seed):
    model, ids = Table(seed), []
    while ids[-1:] != [0]:
        ids.append(int(model.after(1, 3, *ids).argmax()) if len(ids) < 5 else 0)
    [[best]] = beams.search(model.stepper(np.array([[1]])), 1, 3, 5, 1, 0.7)
    assert list(best.ids) == ids


@given(SEEDS, st.integers(1, 5))
def test_a_wide_prefix_beam_sums_every_alignment(seed, count):
    frames, totals = np.random.default_rng(seed).dirichlet([3] * 3, count), Counter()
    for path in product(range(3), repeat=count):
        text = tuple(symbol for symbol, _ in groupby(path) if symbol)
        totals[text] += prod(frames[range(count), path])
        assert alignments.frames_needed(np.array([[*text, 0]]))[0] <= count
    padded = np.vstack([frames, [[1, 0, 0]] * 3])
    found = {each.ids: np.exp(each.log_probability) for each in alignments.search(padded, 100)}
    assert found == pytest.approx(dict(totals))
    assert next(iter(found)) == totals.most_common(1)[0][0]


def test_the_likeliest_text_need_not_be_that_of_the_likeliest_path():
    frames = np.array([[0.6, 0.4]] * 2)
    assert alignments.greedy(frames).ids == ()
    assert alignments.search(frames, 2)[0] == ((1,), pytest.approx(log(0.64)))


def test_temperature_sharpens_the_draw_and_never_writes_a_reserved_token():
    class Steady(Model):
        def __init__(self):
            pass

        def stepper(self):
            return lambda rows, tokens: np.tile([0.3, 0.3, 0.1, 0.3], (len(rows), 1))

    encoding, prompt = {"window": 8, "start": 2}, np.array([[2, 3]])
    for temperature, share in {0: 1, 0.5: 0.9, 1: 0.75}.items():
        [ids] = generating.continued(Steady(), prompt, encoding, 3000, temperature, 0)
        assert ids.min() >= 2 and np.mean(ids == 3) == pytest.approx(share, abs=0.025)


def test_an_option_that_would_do_nothing_is_refused():
    with pytest.raises(Refusal, match="beam does not apply"):
        Decoding.given({"target": {"kind": "next"}}, beam=3)
    with pytest.raises(Refusal, match="temperature must be from 0 to 10"):
        Decoding.given({"target": {"kind": "next"}}, temperature=float("nan"))


def test_an_error_rate_counts_edits_over_all_true_tokens():
    assert error_rates(["kitten", ""], ["sitting", "abc"]).mean() == pytest.approx((3 + 3) / 10)


@given(SEEDS)
def test_kneser_ney_follows_its_formula(seed):
    train, held_out = np.split(np.random.default_rng(seed).integers(0, 5, 60), [50])
    ids = [*held_out[-2:], *train, *held_out]  # the first tokens' context wraps round
    counts = {3: Counter(tuple(ids[i : i + 3]) for i in range(len(train)))}
    for length in (2, 1):
        counts[length] = Counter(gram[1:] for gram in counts[length + 1])

    def chance(gram):
        if not gram:
            return 1 / 6
        own, after = counts[len(gram)], defaultdict(list)
        for each, count in own.items():
            after[each[:-1]].append(count)
        once, twice = (max(1, list(own.values()).count(n)) for n in (1, 2))
        discount, seen = once / (once + 2 * twice), after[gram[:-1]]
        lower = chance(gram[1:])
        return (
            (max(own[gram] - discount, 0) + discount * len(seen) * lower) / sum(seen)
            if seen
            else lower
        )

    expected = [chance(tuple(ids[i : i + 3])) for i in range(len(train), len(ids) - 2)]
    assert kneser_ney(train, held_out, 6, 3) == pytest.approx(expected)


@given(SEEDS, st.integers(1, 9))
def test_a_bucket_is_wide_enough_for_its_members(seed, shortest):
    lengths = np.random.default_rng(seed).geometric(0.15, (2, 4000, 1)).clip(max=39)
    x, y = (np.arange(40) < lengths).astype(int)
    members, widths = Buckets.of(x, y, shortest)
    assert len(widths) > 1 and (np.diff(widths, axis=0) >= 0).all()
    needed = np.c_[real_steps(x).clip(shortest), real_steps(y) + 1]
    assert (np.array(widths)[members] >= needed).all()
