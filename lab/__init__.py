"""LayerLab's core: experiments, data, runs, sweeps and the engine. It has no user interface."""
