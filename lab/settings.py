"""Declaring settings once, so that validation, forms, searches and the reference all follow."""

from collections.abc import Mapping
from functools import cache
from inspect import get_annotations
from types import UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypedDict,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.fields import FieldInfo

from lab.errors import Refusal, unknown

Tensor = Any  # of whichever backend Keras runs on


class Hints(TypedDict, total=False):
    search: dict[str, Any] | None
    show: Literal["common", "rare", "never"]
    live: bool
    width: bool
    inherits: str | None
    needs: str | None


def about(
    help: str,
    *,
    search: dict[str, Any] | None = None,
    show: Literal["common", "rare", "never"] = "common",
    live: bool = False,
    width: bool = False,
    inherits: str | None = None,
    needs: str | None = None,
    **bounds: Any,
) -> Any:
    """Describe a setting.

    `search` is the range that a sweep proposes for it, and `show` its place in a form. A `live`
    number enters the compiled step as an argument, so runs that differ in it share that step. A
    `width` is scaled when a network is fitted to a budget, and searched round its value.
    A layer's setting that is left out
    takes the value of the model's setting that it `inherits`. A setting has no effect while the
    one beside it that it `needs` is off.
    """
    extra: dict[str, Any] = {"search": search, "show": show, "live": live, "width": width}
    extra |= {"inherits": inherits, "needs": needs}
    return Field(description=help, json_schema_extra=extra, **bounds)


def hints(field: FieldInfo) -> Hints:
    return cast(Hints, field.json_schema_extra or {})


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return [each for part in get_args(annotation) for each in _alternatives(part)]
    return [annotation]


def choices(field: FieldInfo) -> tuple[Any, ...]:
    literals = (each for each in _alternatives(field.annotation) if get_origin(each) is Literal)
    return tuple(option for literal in literals for option in get_args(literal))


def takes(field: FieldInfo, kind: type) -> bool:
    """Whether `kind` is the field's type, or one of its alternatives."""
    return any((get_origin(each) or each) is kind for each in _alternatives(field.annotation))


def is_on(number: float | Tensor | None) -> bool:
    """Whether a live setting has any effect. Zero and None never become tensors."""
    return number is not None and not (isinstance(number, float | int) and number == 0)


class Settings(BaseModel):
    """An immutable, validated group of settings."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        fields = cls.model_fields
        for key in given if isinstance(given, Mapping) else ():
            if key not in fields:
                raise unknown("key", key, fields)
            if isinstance(given[key], bool) and not takes(fields[key], bool):
                raise Refusal(f"{key} cannot be true or false.")  # else true would pass for 1
        return given

    @classmethod
    @cache
    def declared(cls) -> list[str]:
        """The settings' names: the required ones, then a type's own, then those it inherits."""
        names = (name for base in cls.__mro__ for name in get_annotations(base))
        fields = cls.model_fields
        return sorted(
            (name for name in dict.fromkeys(names) if name in fields),
            key=lambda name: not fields[name].is_required(),
        )

    def but(self, **changes: Any) -> Self:
        """A copy with these settings changed, unchecked."""
        return self.model_copy(update=changes)

    def over(self, shared: "Settings") -> Self:
        """A copy whose settings that are left out, and inherit, take their value from `shared`."""
        changes = {}
        for name, field in type(self).model_fields.items():
            if source := hints(field).get("inherits"):
                own, wide = getattr(self, name), getattr(shared, source)
                if isinstance(own, Settings):
                    changes[name] = own.over(wide)
                elif own is None:
                    changes[name] = wide
        return self.but(**changes)

    def live_numbers(self) -> dict[str, Any]:
        """The live settings that are on, nested as the settings are."""
        numbers = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Settings):
                numbers[name] = value.live_numbers()
            elif hints(field).get("live") and is_on(value):
                numbers[name] = value
        return numbers

    def structure(self) -> Self:
        """A copy with the live numbers blanked: all that a compiled step depends on."""

        def blank(numbers: Mapping[str, Any]) -> dict[str, Any]:
            return {k: blank(x) if isinstance(x, Mapping) else "live" for k, x in numbers.items()}

        return self.with_numbers(blank(self.live_numbers()))

    def with_numbers(self, numbers: Mapping[str, Any]) -> Self:
        """A copy whose live settings are replaced, unchecked: by tensors, in a compiled step."""
        update = {
            name: getattr(self, name).with_numbers(value) if isinstance(value, Mapping) else value
            for name, value in numbers.items()
        }
        return self.but(**update)


V = TypeVar("V", bound="Variant")


class Variant(Settings):
    """Settings that come in several types, chosen in a file by `type`."""

    kind: ClassVar[str]
    types: ClassVar[dict[str, Any]]

    @classmethod
    def register(cls, variant: type[V]) -> type[V]:
        cls.types[variant.__name__] = variant
        return variant

    @classmethod
    def parse(cls, given: Any) -> Self:
        if isinstance(given, cls):
            return given
        if isinstance(given, str):
            given = {"type": given}
        if not isinstance(given, Mapping) or "type" not in given:
            raise Refusal(f"needs a type, as in {{type: {next(iter(cls.types))}}}.")
        settings = dict(given)
        name = str(settings.pop("type"))
        if name not in cls.types:
            raise unknown(f"{cls.kind} type", name, cls.types)
        return cast(Self, cls.types[name].model_validate(settings))

    @model_serializer(mode="wrap")
    def _with_type(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"type": self.type, **serialize(self)}

    @property
    def type(self) -> str:
        return self.__class__.__name__
