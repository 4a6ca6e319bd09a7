"""Stand-ins with a known truth, and public cohorts."""
