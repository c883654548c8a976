"""What can be said of the coefficients: errors, intervals and tests, as R gives them."""
