"""Figures and pages, drawn from the tidy tables that the stages logged."""
