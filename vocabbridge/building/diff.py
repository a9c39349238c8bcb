"""Stored pickles of a `Diff` name this module."""

from vocabbridge.comparing.diff import Diff as Diff
