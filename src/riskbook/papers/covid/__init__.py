"""Shao et al. (2021): a deep network for outcomes of COVID-19, explained by impact scores."""
