"""Stand-ins for torchtext and gluonnlp, so that old programs run unchanged."""

from vocabbridge.compat.installer import install

__all__ = ["install"]
