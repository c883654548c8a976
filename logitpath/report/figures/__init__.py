"""One function for each figure: tidy tables in, a Picture out."""
