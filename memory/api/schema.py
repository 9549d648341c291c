"""How operations are named and grouped in the OpenAPI document."""

import re

from drf_spectacular.openapi import AutoSchema

_TAGS = {"pinned": "pins", "profile": "profile", "timeline": "timeline", "off-limits": "off-limits"}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(self.view).__name__).lower()
        return f"{self.method.lower()}_{name}"

    def get_tags(self) -> list[str]:
        _, _, top, *rest = self.path.split("/")
        return [_TAGS.get(rest[1], top) if len(rest) > 1 else top]

    def _is_list_view(self, serializer: object = None) -> bool:
        return False
