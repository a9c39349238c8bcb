from vocabbridge.compat.torchtext.data import *  # noqa: F403
