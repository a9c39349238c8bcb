from vocabbridge.compat.torchtext.datasets import *  # noqa: F403
