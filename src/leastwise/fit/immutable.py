"""The base of results that cannot be changed."""

from typing import NoReturn

from leastwise.tables.threads import UsesPolars


class Immutable(UsesPolars):
    """A frozen dataclass guards only its fields against a subclass's instances. This guards every name."""

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    __delattr__ = __setattr__
