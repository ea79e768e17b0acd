from hypothesis import given
from hypothesis import strategies as st

from dashboard.charts import thinned


@given(st.integers(1, 9998), st.sampled_from([-50, 50]))
def test_thinning_a_curve_keeps_its_spike_and_its_ends(position, height):
    rows = [{"step": step, "loss": step % 7} for step in range(10_000)]
    rows[position]["loss"] = height
    kept = thinned(rows, "loss")
    assert len(kept) < 1000
    assert (kept[0], kept[-1]) == (rows[0], rows[-1])
    assert rows[position] in kept
