"""Score a file of new rows: probabilities, reasons and drift."""
