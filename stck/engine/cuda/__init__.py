"""The same formulas and tiles, with loops for an NVIDIA GPU. Importing it needs numba-cuda."""
