"""A user's analysis: its options, disclosure control and saved models."""
