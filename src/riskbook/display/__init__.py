"""One theme, figures and tables."""
