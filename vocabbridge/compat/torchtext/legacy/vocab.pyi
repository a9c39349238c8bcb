from vocabbridge.compat.torchtext.vocab.classic import *  # noqa: F403
from vocabbridge.compat.torchtext.vocab.vectors import *  # noqa: F403
