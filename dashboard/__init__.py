"""The pages' parts: Streamlit and Plotly live here, and only here."""
