"""What a network made of a few inputs, epoch by epoch."""

import streamlit as st

from dashboard import frame
from dashboard.exhibits import writing
from lab.store.catalogue import Listed

_PER_PAGE = 8


def view(entry: Listed) -> None:
    if not (records := entry.run.samples()[::-1]):
        st.caption("Samples come after each epoch. A sweep's trials take none.")
        return
    slot = st.container()
    slot.html(writing.samples(frame.paged(records, _PER_PAGE, "samples-page")))
    st.caption("The newest first. Quick epochs are not all sampled, as that would slow them.")
