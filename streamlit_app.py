"""LayerLab's entry point. Start it with `layerlab`, or `streamlit run streamlit_app.py`."""

import streamlit as st

from dashboard import frame, server


def main() -> None:
    frame.show(
        [
            st.Page("pages/home.py", title="Home", icon=":material/home:", default=True),
            st.Page("pages/data.py", title="Data", icon=":material/photo_library:"),
            st.Page("pages/build.py", title="Build", icon=":material/stacks:"),
            st.Page("pages/calculator.py", title="Calculator", icon=":material/calculate:"),
            st.Page("pages/runs.py", title="Runs", icon=":material/show_chart:"),
            st.Page("pages/sweeps.py", title="Sweeps", icon=":material/tune:"),
            st.Page(
                "pages/inspection.py",
                title="Inspect",
                url_path="inspect",
                icon=":material/visibility:",
            ),
            st.Page("pages/predict.py", title="Predict", icon=":material/bolt:"),
        ]
    )


# `streamlit run` looks for this literal call. Behind a function, it would serve without the guard.
app = st.App(main, middleware=server.MIDDLEWARE, routes=server.ROUTES, lifespan=server.lifespan)
