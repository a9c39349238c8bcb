"""A chain of functions, each applied to a token or to every token of a list."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Pipeline:
    """`convert_token` is this link's own function, and `pipes` is the whole chain."""

    def __init__(self, convert_token: Callable[..., Any] | None = None) -> None:
        if convert_token is not None and not callable(convert_token):
            raise ValueError(f"a Pipeline takes a function or None, not {convert_token!r}.")
        self.convert_token = Pipeline.identity if convert_token is None else convert_token
        self.pipes = [self]

    def __call__(self, x: Any, *args: Any) -> Any:
        for link in self.pipes:
            x = link.call(x, *args)
        return x

    def call(self, x: Any, *args: Any) -> Any:
        """Apply this link alone."""
        convert = self.convert_token
        return [convert(item, *args) for item in x] if isinstance(x, list) else convert(x, *args)

    def add_before(self, pipeline: Callable[..., Any]) -> Pipeline:
        self.pipes = [*_links(pipeline), *self.pipes]
        return self

    def add_after(self, pipeline: Callable[..., Any]) -> Pipeline:
        self.pipes = [*self.pipes, *_links(pipeline)]
        return self

    @staticmethod
    def identity(x: Any) -> Any:
        return x


def _links(step: Callable[..., Any]) -> list[Pipeline]:
    return (step if isinstance(step, Pipeline) else Pipeline(step)).pipes
