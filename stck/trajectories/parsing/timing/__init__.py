"""From the columns that hold a table's times to one running clock."""
