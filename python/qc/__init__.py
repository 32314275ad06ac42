"""Runs programs in the Quasar kernel language on NumPy, PyTorch and CuPy arrays."""

import copyreg
import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from qc._error import Error
from qc._instances import Instance
from qc.lib import _native

if TYPE_CHECKING:
    from typing_extensions import Unpack

    class Function:
        _name: str
        _module: "Module"

        def __call__(self, *arguments: Any, **named: Any) -> Any: ...
        def _is(self, other: "Function") -> bool: ...

else:
    Function = _native.Function

__all__ = ["Error", "Function", "Instance", "Module", "devices", "load", "loads", "parallel_do", "serial_do"]
__version__: str = _native.version

_Path = str | os.PathLike[str]
_Dims = int | Sequence[int] | Sequence[Sequence[int]]


class _Options(TypedDict, total=False):
    device: str | None
    double: bool
    quasar: bool
    check: bool
    check_nan: bool
    explain: bool
    threads: int
    cache: bool
    import_folders: Iterable[_Path]


class Module(_native.Module):
    """A loaded program. Its attributes are its functions, kernels and top-level variables."""

    def __init__(self, *arguments: object, **options: object) -> None:
        raise TypeError("a qc.Module comes from qc.load or qc.loads")

    def __getattr__(self, name: str) -> Any:
        value = self._get(name)
        if value is None and name not in self._names(False):
            raise AttributeError(f"{self._name} has no function or variable `{name}`", name=name, obj=self)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._set(name, value)
        (self._assigned_functions.add if _holds_function(value) else self._assigned_functions.discard)(name)

    def __dir__(self) -> list[str]:
        return self._names(True)

    def __repr__(self) -> str:
        return f"<qc.Module {self._name} on {self._device()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        variables = {name: self._get(name) for name in self._names(False)}
        if self._assigned_functions:
            raise TypeError(f"cannot pickle {self._name}: Python has assigned it a function")
        # The top-level statements make the functions again.
        data = {name: value for name, value in variables.items() if not _holds_function(value)}
        return _restore, (self._source, self._name, self._options, data)


def _load(
    source: bytes,
    name: str,
    *,
    device: str | None = None,
    double: bool = False,
    quasar: bool = False,
    check: bool = False,
    check_nan: bool = False,
    explain: bool = False,
    threads: int = 0,
    cache: bool = True,
    import_folders: Iterable[_Path] = (),
) -> Module:
    if isinstance(import_folders, str | os.PathLike):
        import_folders = [import_folders]
    if not isinstance(device, str | None):
        raise TypeError(f'device is a name such as "cpu" or "cuda:0", not {device!r}')
    switches = dict(
        double=double, quasar=quasar, check=check, check_nan=check_nan, explain=explain, cache=cache
    )
    flags = {switch: bool(value) for switch, value in switches.items()}
    folders = [os.path.abspath(folder) for folder in import_folders]
    options = dict(flags, device=device, threads=operator.index(threads), import_folders=folders)
    module = Module.__new__(Module)
    _native.Module.__init__(module, **options)
    module.__dict__.update(_source=source, _name=name, _options=options, _assigned_functions=set())
    module._load(name, source)
    return module


def _holds_function(value: Any) -> bool:
    if isinstance(value, Instance):
        value = vars(value)
    elif getattr(value, "dtype", None) == "O":
        value = list(value.flat)
    if isinstance(value, list | dict):
        return any(map(_holds_function, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Function)


def _restore(source: bytes, name: str, options: _Options, variables: dict[str, Any]) -> Module:
    module = _load(source, name, **options)
    for variable, value in variables.items():
        setattr(module, variable, value)
    return module


def _reduce_function(function: Function) -> tuple[Any, ...]:
    module = function._module
    for name in [function._name, *module._names(False)]:
        named = module._get(name)
        if isinstance(named, Function) and named._is(function):
            return getattr, (module, name)
    raise TypeError(f"cannot pickle {function._name}: it has no name at its file's top level")


copyreg.pickle(Function, _reduce_function)


def load(path: _Path, **options: "Unpack[_Options]") -> Module:
    """Loads a .q file and runs its top-level statements, but not its `main`."""
    return _load(Path(path).read_bytes(), os.path.abspath(path), **options)


def loads(text: str, name: str = "<string>", **options: "Unpack[_Options]") -> Module:
    """As load, for the text of a program. Errors call it `name`."""
    if not isinstance(text, str):
        raise TypeError(
            f"loads takes a program's text as a str, not {type(text).__name__}; load takes a path"
        )
    return _load(text.encode(errors="surrogateescape"), os.fsdecode(name), **options)


def parallel_do(dims: _Dims, *arguments_and_kernel: Any) -> Any:
    """Runs a kernel, the last argument, once for each position of `dims`, and returns its outputs."""
    return _native.launch(dims, arguments_and_kernel, False)


def serial_do(dims: _Dims, *arguments_and_kernel: Any) -> Any:
    """As parallel_do, in row-major order."""
    return _native.launch(dims, arguments_and_kernel, True)


def devices() -> dict[str, str]:
    """The name and description of each device."""
    return _native.devices()
