"""Every feature through Python, the command line and DVC, on tiny, usual and large tables."""
