"""Users' files, diagnosis codes, long tables to indicators, and encoding."""
