"""The exception for faults that a user can mend."""

from collections.abc import Callable
from inspect import signature
from typing import Any


class AesError(Exception):
    """A cause and its remedy. The command line and the workflow show it without a traceback."""


def built[T](kind: Callable[..., T], what: str, *arguments: Any, **settings: Any) -> T:
    """Call a constructor with a user's settings, naming any that it lacks or does not take."""
    try:
        signature(kind).bind(*arguments, **settings)
    except TypeError as error:
        raise AesError(f"The settings of {what} do not fit it: {error}.") from error
    return kind(*arguments, **settings)
