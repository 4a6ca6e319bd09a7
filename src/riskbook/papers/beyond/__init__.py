"""What the papers did not do: their three methods side by side."""
