"""Impact and interaction scores, local false discovery rates, subgroups and uncertainty.

Calling this package, as in ``rb.explain(model, X)``, calls
:func:`riskbook.explain.impacts.explain`.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing a subpackage rebinds ``riskbook.explain``, so one object has to be both."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a task that calls ``rb.explain`` be sent to a worker."""
        return import_module, (self.__name__,)

    @property
    def __wrapped__(self) -> Any:
        """Lets ``inspect.signature`` and editors show the function's arguments."""
        from riskbook.explain.impacts import explain

        return explain


sys.modules[__name__].__class__ = _CallablePackage
