"""Every method by name. A method's module is imported only when it is used."""

from dataclasses import dataclass
from pkgutil import resolve_name

from localization.engine.contract import Model, Unsuitable

DEFAULT_METHOD = "tracker"


@dataclass(frozen=True)
class Method:
    path: str
    summary: str


METHODS = {
    "tracker": Method("tracker.model:Tracker", "Floortrace's own: follows each subject through the plan"),
}


def model_class(name: str) -> type[Model]:
    if name not in METHODS:
        raise Unsuitable(f"There is no method called {name!r}. Choose from: {', '.join(METHODS)}.")
    return resolve_name(f"localization.engine.{METHODS[name].path}")
