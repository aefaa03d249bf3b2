"""Every route of the site, found from the URL configuration."""

from collections.abc import Callable
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver, reverse


@dataclass(frozen=True)
class Route:
    name: str
    view: Callable
    parameters: tuple[str, ...]

    def path(self, **values):
        return reverse(self.name, kwargs={name: values[name] for name in self.parameters})


def all_routes(patterns=None, prefix="", parameters=()):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        found = (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            inner = f"{prefix}{entry.namespace}:" if entry.namespace else prefix
            yield from all_routes(entry.url_patterns, inner, found)
        else:
            assert entry.name, f"The route {entry.pattern} needs a name."
            yield Route(prefix + entry.name, entry.callback, found)


def api_operations():
    for route in all_routes():
        if endpoint := getattr(route.view, "cls", None):
            for method, operation in endpoint.operations.items():
                yield route, method, operation
