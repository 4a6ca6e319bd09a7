"""The hierarchical group lasso, the cross-validated lasso and logic features."""
