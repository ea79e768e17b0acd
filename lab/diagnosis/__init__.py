"""What a run's curves and layers say is wrong with it, and what to try next."""
