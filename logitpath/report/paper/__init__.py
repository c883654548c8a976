"""The tables of a paper, worded and rounded once for the page, for Word and for Excel."""
