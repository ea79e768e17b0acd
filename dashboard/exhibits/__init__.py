"""What a study finds, as markup and figures. Inspect and the report both show them."""
