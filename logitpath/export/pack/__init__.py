"""The validation pack: a scorecard beside the rows that it was fitted and tested on."""
