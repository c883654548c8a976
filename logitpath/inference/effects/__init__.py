"""What each whole column does to the odds, whatever kind of term it has."""
