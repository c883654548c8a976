"""From prepared rows and the train settings to a fit and its out-of-fold scores."""
