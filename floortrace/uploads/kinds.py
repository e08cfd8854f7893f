"""The loader for each kind of upload."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from floortrace.uploads.loader import Loader

_LOADERS = {
    "readings": "floortrace.uploads.readings:ReadingsLoader",
    "labels": "floortrace.uploads.labels:LabelsLoader",
    "survey": "floortrace.uploads.survey:SurveyLoader",
    "sales": "floortrace.uploads.sales:SalesLoader",
}


def loader_for(kind: str) -> type["Loader"]:
    """Imported only now, as loaders need Polars."""
    return resolve_name(_LOADERS[kind])
