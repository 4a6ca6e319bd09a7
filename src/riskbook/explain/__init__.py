"""Impact and interaction scores, local false discovery rates, subgroups and uncertainty.

Calling this package, as in ``rb.explain(model, X)``, calls
:func:`riskbook.explain.impacts.explain`.
"""

import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing a subpackage rebinds ``riskbook.explain``, so one object has to be both."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @property
    def __wrapped__(self) -> Any:
        """Lets ``inspect.signature`` and editors show the function's arguments."""
        from riskbook.explain.impacts import explain

        return explain


sys.modules[__name__].__class__ = _CallablePackage
