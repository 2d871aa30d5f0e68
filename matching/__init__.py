"""Entity resolution for Spark.

The names here are the whole public interface. Each is imported on first use, so that checking a
policy needs no Spark.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "load_policy": "policy.loading",
    "parse_policy": "policy.loading",
    "Policy": "policy.loading",
    "init": "api.functions",
    "run": "api.functions",
    "check": "api.functions",
    "profile": "api.functions",
    "open_store": "api.functions",
    "open_lookup": "lookup.store_location",
    "embedded_session": "engine.embedded",
    "stream_into": "api.streams",
    "Store": "api.store",
    "RunSummary": "store.summary",
    "MatchlakeError": "errors",
    "PolicyError": "errors",
    "StoreBusyError": "errors",
    "LimitError": "errors",
    "ActionError": "errors",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
