"""Finding the trajectories that are most like a query."""
