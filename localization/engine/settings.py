"""The settings that a method offers, and checking what a user gave for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from localization.engine.contract import Unsuitable

Settings = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    """A choice, a switch or a number, by the type of its default."""

    name: str
    label: str
    default: str | bool | int | float
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 0

    def allows(self, value: object) -> bool:
        if self.choices:
            return value in self.choices
        if isinstance(self.default, bool) or isinstance(value, bool):
            return type(value) is type(self.default)
        return isinstance(value, (int, type(self.default))) and self.low <= value <= self.high  # type: ignore[operator]

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, bool):
            return "true or false"
        return f"a {'whole ' * isinstance(self.default, int)}number from {self.low:g} to {self.high:g}"


def checked(offered: Iterable[Setting], given: Mapping[str, Any]) -> Settings:
    """Every offered setting's value, the default where none is given."""
    by_name = {setting.name: setting for setting in offered}
    for name, value in given.items():
        if name not in by_name:
            raise Unsuitable(f"This method has no setting {name!r}. It has: {', '.join(by_name) or 'none'}.")
        if not by_name[name].allows(value):
            raise Unsuitable(f"The setting {name} must be {by_name[name].allowed}.")
    return {name: given.get(name, setting.default) for name, setting in by_name.items()}
