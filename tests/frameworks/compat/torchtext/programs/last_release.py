"""What only the last releases have, as a program for torchtext 0.18 uses it."""

import torch
import torchtext
from printing import say

torchtext.disable_torchtext_deprecation_warning()
from torchtext.transforms import PadTransform, Sequential, StrToIntTransform, ToTensor  # noqa: E402

print(torchtext.__version__.partition("+")[0])
chain = Sequential(StrToIntTransform(), ToTensor(0), PadTransform(max_length=3, pad_value=8))
for numerals in (["1"], [["1"], ["2", "3"]], ["1", "2", "3", "4"], [1]):
    say("padded", lambda numerals=numerals: chain(numerals))
say("scripted", lambda: torch.jit.script(PadTransform(3, 8))(torch.ones(2, 1)))
say("scripted", lambda: torch.jit.script(StrToIntTransform())([["1"], ["2", "3"]]))
