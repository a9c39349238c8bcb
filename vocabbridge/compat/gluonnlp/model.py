"""`gluonnlp.model`. The models ran on MXNet, so only their vocabularies are supported."""

from vocabbridge.compat.gluonnlp.vocab import pretrained as utils

__all__ = ["utils"]

# This makes it a package, so that a missing submodule gets the stand-in's own error.
__path__: list[str] = []
