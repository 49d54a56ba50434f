"""Tables that are not one row for each object and instant, with a column for each axis."""
