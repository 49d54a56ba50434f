"""From tables and arrays to a layout."""
