from pathlib import PurePosixPath
from typing import Any

from drf_spectacular.openapi import AutoSchema

_FACILITY = "/api/v1/facilities/{facility}"


class DescribedViews(AutoSchema):
    """Groups and names each operation by its path within the facility."""

    def _words(self) -> list[str]:
        return [it for it in PurePosixPath(self.path.removeprefix(_FACILITY)).parts[1:] if "{" not in it]

    def get_tags(self) -> list[str]:
        return (self._words()[:1] if self.path.startswith(_FACILITY) else []) or ["facilities"]

    def _tokenize_path(self) -> list[str]:
        return self._words() if self.path.startswith(f"{_FACILITY}/") else ["facilities"]

    def get_filter_backends(self) -> Any:
        """Only a view of rows can be filtered."""
        return super().get_filter_backends() if getattr(self.view, "queryset", None) is not None else []
