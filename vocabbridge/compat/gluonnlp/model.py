"""`gluonnlp.model`. The models ran on MXNet, so only their vocabularies can be had."""

from vocabbridge.compat.gluonnlp.vocab import pretrained as utils

__all__ = ["utils"]

# As a package, so that importing a module that it never had reaches the finder that says so.
__path__: list[str] = []
