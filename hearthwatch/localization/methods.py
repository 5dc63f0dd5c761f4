"""The localization methods by name. A method's module is imported only when it is used.

Each module has a frozen dataclass `Options`, `train(survey, options)`, and
`restore(rooms, access_points, coordinates, parameters)`.
"""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import msgspec

from hearthwatch.domain.scans import Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.method import Model

METHODS = {"tracker": "tracker", "hmm": "hmm", "hmm-dmd": "hmm_dmd"}  # each name's module in this package
DEFAULT = "tracker"
GIVE_AWAY = {"tracker"}  # the papers' methods know only rooms


def train(survey: Survey, method: str = DEFAULT, options: object = None) -> Model:
    """A home's model. `options` is the method's `Options`, or a mapping as `read_options` takes it."""
    from hearthwatch.localization.feedback import check_survey  # only training pays for this import

    module = module_of(method)
    if options is None or isinstance(options, Mapping):
        options = read_options(method, options or {})
    if not isinstance(options, module.Options):
        raise InputError(f"these are not the options of {method}: use {module.__name__}.Options")
    check_survey(survey)
    model: Model = module.train(survey, options)
    return model


def read_options(method: str, values: Mapping[str, Any]) -> object:
    """The method's `Options` from names and values, which may be text as it was typed."""
    options = module_of(method).Options
    known = [field.name for field in fields(options)]
    values = {name.strip().lower().replace("-", "_"): value for name, value in values.items()}
    for name in values:
        if name not in known:
            raise InputError(f"{method} has no option {name!r}; it has {', '.join(known)}")
    try:
        return msgspec.convert(values, options, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"an option of {method} is wrong: {str(error).replace('$.', '')}") from None


def with_window(model: Model, window: int) -> Model:
    """The same model over windows of another length, without retraining."""
    if not hasattr(model, "with_window"):
        raise InputError(f"{model.method} has no window to set")
    resized: Model = model.with_window(window)
    return resized


@cache
def module_of(method: str) -> ModuleType:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return import_module(f"{__package__}.{METHODS[method]}")
