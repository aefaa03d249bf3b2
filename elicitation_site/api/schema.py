"""The OpenAPI schema, read off the table of operations."""

import inspect
import re
from functools import cache
from typing import Any, cast

import msgspec
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from elicitation_site.analyses import parts
from elicitation_site.analyses.settings import AnalysisSettings
from elicitation_site.api import errors
from elicitation_site.api.calls import Pages
from elicitation_site.api.routing import FILE_TYPE, Endpoint, Operation
from elicitation_site.panels.access import Rule
from elicitation_site.reports import downloads
from elicitation_site.reports.chapters import CHAPTERS

REFERENCE = "#/components/schemas/{name}"
CHOICES = {"part": parts.NAMES, "table": downloads.KINDS, "chapter": tuple(CHAPTERS)}
FOR_WHOM = {
    Rule.PUBLIC: "For anybody.",
    Rule.SIGNED_IN: "For any account.",
    Rule.MEMBER: "For the panel's facilitators and managers.",
    Rule.FACILITATOR: "For the panel's facilitators.",
    Rule.EXPERT: "For this expert, with the secret of their link.",
}
FAILURES = (
    "400: the input is not valid. 401: the secret is missing, unknown or revoked. "
    "403: your role doesn't include this. 404: it doesn't exist, or isn't shared with you. "
    "409: the panel's state doesn't allow it now. 429: too many requests; see `Retry-After`."
)


@cache
def document() -> dict[str, Any]:
    found: dict[str, Any] = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return found


class OperationSchema(AutoSchema):
    @property
    def operation(self) -> Operation:
        return cast(Endpoint, self.view).operations[self.method]

    def get_operation_id(self) -> str:
        return self.operation.function.__name__

    def get_tags(self) -> list[str]:
        return [self.operation.topic]

    def get_summary(self) -> str:
        return self._docstring()[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        return f"{FOR_WHOM[self.operation.rule]}\n\n{self._docstring()[2]}".strip()

    def get_auth(self) -> list[dict[str, Any]]:
        return [{"bearer": []}, *([{}] if self.operation.rule is Rule.PUBLIC else [])]

    def get_override_parameters(self) -> list[Any]:
        found: list[Any] = [
            OpenApiParameter(name, str, "path", enum=CHOICES[name])
            for name in re.findall(r"{(\w+)}", self.path)
            if name in CHOICES
        ]
        if self.operation.takes and self.method in ("GET", "DELETE"):
            found.append(self.operation.takes)
        return found

    def get_request_serializer(self) -> Any:
        return self.operation.takes

    def get_response_serializers(self) -> Any:
        operation = self.operation
        error = {"$ref": REFERENCE.format(name="Error")}
        responses: dict[Any, Any] = {}
        if operation.downloads:
            responses[200, FILE_TYPE] = OpenApiResponse(OpenApiTypes.BINARY, "The file.")
        elif operation.gives:
            said = "Under way: poll its `url`." if operation.status == 202 else "Done."
            responses[operation.status] = OpenApiResponse(operation.gives, said)
        else:
            responses[204] = None
        return responses | {"4XX": OpenApiResponse(error, FAILURES)}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return bool(self.operation.lists)

    def _get_paginator(self) -> Pages:
        return Pages(self.operation.lists)

    def _docstring(self) -> tuple[str, str, str]:
        return (inspect.getdoc(self.operation.function) or "").partition("\n\n")


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Those that come from no serializer."""
    _references, settings = msgspec.json.schema_components(
        [AnalysisSettings], ref_template=REFERENCE
    )
    components = result["components"]
    plain = msgspec.json.decode(msgspec.json.encode(settings))
    components["schemas"] |= {"Error": errors.SCHEMA, **plain}
    components["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    return result
