"""The options of a search, under OpenNMT-py's names."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.wording import short_repr
from vocabbridge.seq2seq.onnx_folder import Config

CHOICES = {"length_penalty": ("none", "wu", "avg"), "coverage_penalty": ("none", "wu", "summary")}
_LEAST = {"beam_size": 1, "n_best": 1, "max_length": 1, "min_length": 0, "block_ngram_repeat": 0}
# A power of the length past this would overflow a score.
_LARGEST_ALPHA = 10


class Decoding(NamedTuple):
    beam_size: int = 5
    n_best: int = 1
    min_length: int = 0
    max_length: int = 100
    max_length_ratio: float = 0.0
    length_penalty: str = "none"
    alpha: float = 0.0
    coverage_penalty: str = "none"
    beta: float = 0.0
    stepwise_penalty: bool = False
    block_ngram_repeat: int = 0
    ignore_when_blocking: Collection[str] = ()
    replace_unk: bool = False
    ban_unk_token: bool = False
    unk_penalty: float = 0.0

    def longest(self, source_length: int, config: Config) -> int:
        """The most tokens that a sentence's translation may have, without its end."""
        by_ratio = source_length * self.max_length_ratio
        if config.rules.family == "fairseq":  # Its --max-len-a and --max-len-b
            return int(max(1, min(by_ratio + self.max_length, config.target_positions - 1)))
        if self.max_length_ratio > 0:
            return int(min(self.max_length, by_ratio + 5))
        return self.max_length


def decoding_with(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Decoding:
    """An option that is None takes its default."""
    for name in (*defaults, *given):
        if name not in Decoding._fields:
            raise ArgumentError(f"there is no decoding option {short_repr(name)}.")
    options = {**defaults, **{name: value for name, value in given.items() if value is not None}}
    for name, value in options.items():
        _check(name, value)
    decoding = Decoding(**options)
    limits.SENTENCE_LENGTH.check(decoding.max_length, f"max_length is {decoding.max_length:,}")
    limits.BEAM_SIZE.check(decoding.beam_size, f"beam_size is {decoding.beam_size:,}")
    if decoding.n_best > decoding.beam_size:
        raise ArgumentError(
            f"a beam of {decoding.beam_size} cannot give the {decoding.n_best} best.",
            f"raise the beam size to {decoding.n_best} or more.",
        )
    return decoding


def refuse_ignored_options(decoding: Decoding, given: Mapping[str, Any], config: Config) -> None:
    """An option that would change nothing is most likely a mistake."""
    family, has_coverage = config.rules.family, decoding.coverage_penalty != "none"
    if family == "fairseq" and has_coverage:
        raise ArgumentError("fairseq's search has no coverage penalty.", "leave it out.")
    # Up to OpenNMT-py 2.3, avg divides by the length whatever alpha is.
    has_fixed_alpha = decoding.length_penalty == "avg" and family == "opennmt-2"
    uses_alpha = decoding.length_penalty != "none" and (decoding.alpha == 1 or not has_fixed_alpha)
    needs = {
        "alpha": (uses_alpha, "--length-penalty wu" + ("" if family == "opennmt-2" else " or avg")),
        "beta": (has_coverage, "--coverage-penalty"),
        "stepwise_penalty": (has_coverage, "--coverage-penalty"),
        "ignore_when_blocking": (decoding.block_ngram_repeat > 0, "--block-ngram-repeat"),
    }
    for name, (is_used, needed) in needs.items():
        if given.get(name) and not is_used:
            flag = "--" + name.replace("_", "-")
            raise ArgumentError(
                f"{flag} does nothing without {needed}.", "add that, or leave it out."
            )


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_at_least("threads", threads, 1)
        limits.THREADS.check(threads, f"threads is {threads:,}")


def check_at_least(name: str, value: object, least: int) -> None:
    if checked_integer(value, name) < least:
        raise ArgumentError(f"{name} must be at least {least}, not {value}.")


def _check(name: str, value: Any) -> None:
    if name in _LEAST:
        check_at_least(name, value, _LEAST[name])
    elif name in CHOICES and value not in CHOICES[name]:
        raise ArgumentError(f"{name} must be one of {', '.join(CHOICES[name])}.")
    elif name in ("max_length_ratio", "alpha", "beta", "unk_penalty"):
        is_number = isinstance(value, Real)
        if not is_number or not abs(value) <= sys.float_info.max:  # A NaN fails this too.
            raise ArgumentError(f"{name} must be a finite number, not {short_repr(value)}.")
        if name == "alpha" and abs(float(value)) > _LARGEST_ALPHA:
            raise ArgumentError(f"alpha must be from -{_LARGEST_ALPHA} to {_LARGEST_ALPHA}.")
    elif name == "ignore_when_blocking":
        is_list = isinstance(value, (list, tuple, set, frozenset))
        if not is_list or not all(isinstance(token, (str, bytes)) for token in value):
            raise ArgumentError(f"{name} takes a list of tokens, not {short_repr(value)}.")
