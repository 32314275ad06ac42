"""The suite's peers, on the same inputs as the .q files. A function named after a workload takes its size."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

Work = Callable[[], Any]


def peers_of(name: str, size: int, modules: list[ModuleType]) -> Any:
    """What the workload's function gives, or None if no module has one."""
    return next((getattr(module, name)(size) for module in modules if hasattr(module, name)), None)
