"""Saving and loading: the stored formats, and their migrations."""
