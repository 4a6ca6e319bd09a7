"""The INNER paper (Sun and others, 2023): its recipes and experiments."""

from riskbook.papers.inner.recipes import published_inner

__all__ = ["published_inner"]
