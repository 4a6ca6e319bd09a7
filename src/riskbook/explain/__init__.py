"""Impact and interaction scores, local false discovery rates, subgroups and uncertainty."""
