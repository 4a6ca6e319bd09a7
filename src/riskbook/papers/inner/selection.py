"""Choosing the part of a large experiment to run, by name."""

from collections.abc import Collection, Sequence


def select(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Return the chosen names; ``["all"]`` chooses every one.

    Examples
    --------
    >>> select(["all"], {"a": 1, "b": 2})
    ['a', 'b']
    """
    if list(names) == ["all"]:
        return list(known)
    for name in names:
        if name not in known:
            raise ValueError(f"There is no {name!r} to run. Choose from {list(known)}, or ['all'].")
    return list(names)
