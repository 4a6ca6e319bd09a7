"""The largest table that is read. Anything larger is refused before it fills the memory."""

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000


def check_size(rows: int, columns: int) -> None:
    """Raise a ValueError if a table of this size is beyond the limits."""
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(
                f"The table has more than {limit:,} {what}, which is the limit. Save only the "
                "columns that the study needs, or a random sample of patients."
            )
