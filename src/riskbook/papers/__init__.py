"""For each paper: published numbers, recipes, experiments and claims."""
