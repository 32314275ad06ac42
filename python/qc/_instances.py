"""What instances of a program's classes, and arrays of them, are in Python."""

from types import SimpleNamespace
from typing import Any


class Instance(SimpleNamespace):
    """An instance of a class of a qc module, whose constructor makes it. Its attributes are its fields."""

    __module__ = "qc"
    __slots__ = ("__class_name",)

    def __repr__(self) -> str:
        return class_name(self) + super().__repr__().removeprefix(type(self).__name__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and class_name(self) == class_name(other) and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return blank_instance, (class_name(self),), vars(self)


# A slot keeps the name apart from the fields.
_CLASS_NAME = vars(Instance)["_Instance__class_name"]


def blank_instance(name: str) -> Instance:
    instance = Instance()
    _CLASS_NAME.__set__(instance, name)
    return instance


def class_name(instance: Instance) -> str:
    try:
        return str(_CLASS_NAME.__get__(instance))
    except AttributeError:
        raise TypeError("a qc.Instance comes from a class of a module, as in m.particle(mass=1)") from None


def columns_of(records: Any) -> dict[str, Any]:
    """A view of each number in a structured array, by a name such as "mass", "v[0]" or "centre.x"."""
    columns: dict[str, Any] = {}
    for name in records.dtype.names:
        field = records[name]
        if field.ndim == records.ndim + 1:
            columns |= {f"{name}[{i}]": field[..., i] for i in range(field.shape[-1])}
        elif field.dtype.names:
            columns |= {f"{name}.{inner}": column for inner, column in columns_of(field).items()}
        else:
            columns[name] = field
    return columns
