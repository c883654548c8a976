"""What each column is, from the whole table's cells."""
