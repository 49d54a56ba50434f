"""Vector types, and compiling formulas for them."""
