"""The pictures behind `stck.plot`."""
