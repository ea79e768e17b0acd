"""Trials on a Dask cluster. Everything goes through the scheduler, so no disk is shared."""
