"""Runs the script that it is given, for the real gluonnlp, with sentencepiece as it was to 0.1.96.

gluonnlp asks it to sample from the best 0 or 1 splits, which used to mean the best split. Later
releases refuse that, and no earlier one installs on this Python.
"""

import runpy
import sys

from sentencepiece import SentencePieceProcessor

sample = SentencePieceProcessor.SampleEncodeAsPieces


def best_or_sample(self, text, num_best, alpha):
    return self.EncodeAsPieces(text) if num_best in (0, 1) else sample(self, text, num_best, alpha)


SentencePieceProcessor.SampleEncodeAsPieces = best_or_sample
runpy.run_path(sys.argv[1], run_name="__main__")
