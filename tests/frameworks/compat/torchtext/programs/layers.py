"""`torchtext.nn`, `MaskTransform` and the small functions of torchtext 0.18."""

import hashlib
import io
import itertools
import random
from functools import partial
from types import SimpleNamespace

import torch
from printing import say, say_all, write
from torchtext import utils
from torchtext.data.functional import filter_wikipedia_xml
from torchtext.nn import InProjContainer, MultiheadAttentionContainer, ScaledDotProduct
from torchtext.nn.modules.multiheadattention import generate_square_subsequent_mask
from torchtext.transforms import MaskTransform


def numbers(*shape):
    return torch.rand(*shape, dtype=torch.float64)


def rounded(layer, *args, **kwargs):
    return [(list(each.shape), each.mul(1e6).round().long()) for each in layer(*args, **kwargs)]


def attention(batch_first):
    layers = [torch.nn.Linear(4, 4).double() for _ in range(4)]
    for parameter in torch.nn.ModuleList(layers).parameters():
        parameter.data = numbers(*parameter.shape)
    inner = InProjContainer(*layers[:3])
    return MultiheadAttentionContainer(2, inner, ScaledDotProduct(), layers[3], batch_first)


torch.manual_seed(0)
say("weights", lambda: list(attention(False).state_dict()))
say("mask", lambda: generate_square_subsequent_mask(2, 3))
query, key = numbers(3, 2, 4), numbers(5, 2, 4)
masks = [None, *(numbers(*shape) > 0.5 for shape in [(1, 3, 5), (4, 3, 5), (2, 3, 5), (3, 5)])]
masks += [torch.ones(1, 3, 5, dtype=torch.bool), torch.ones(1, 3, 5)]
for batch_first in (False, True):
    torch.manual_seed(1)
    inputs = [each.transpose(0, 1) if batch_first else each for each in (query, key, key / 2)]
    whole, part = attention(batch_first), ScaledDotProduct(batch_first=batch_first)
    for name, layer in [("whole", whole), ("part", part), ("scripted", torch.jit.script(whole))]:
        biases = [None, numbers(1, 4, 2), numbers(1, 2, 4)]
        cases = itertools.product(masks, biases)
        if name == "scripted":  # There the errors have TorchScript's types.
            cases = itertools.product(masks[:3], biases[:2])
        say_all(name, [partial(rounded, layer, *inputs, mask, bias, bias) for mask, bias in cases])
torch.manual_seed(2)
say("broadcast", lambda: rounded(ScaledDotProduct(), numbers(2, 1, 1, 2), *[numbers(2, 2, 2)] * 2))

ids = torch.randint(0, 9, (4, 20))
for options in ({}, {"mask_bos": True, "mask_prob": 0.9}, {"mask_prob": 0.0}):
    say_all(f"masked {options}", [partial(MaskTransform(9, 8, 0, 1, **options), ids)] * 20)
say("masked", lambda: MaskTransform(9, 8, 0, 1, mask_prob=0.5)(ids[:2, :6].int()))

parts = [*"<>[]{}|:& \nAz09É", "[[", "]]", "&lt;", "&gt;", "&amp;", "&x;", "ref", "/ref",
         "[http:a ", "|thumb", "|9px", "[[image:", "[[category:", "[[de:",
         "{{", "}}", "#REDIRECT"]  # fmt: skip
chance = random.Random(0)
lines = ["".join(chance.choices(parts, k=chance.randint(0, 14))) for _ in range(5000)]
say_all("wikipedia", [lambda line=line: list(filter_wikipedia_xml([line])) for line in lines])

digest = hashlib.md5(b"text\n").hexdigest()
path = write("here/file.txt", ["text"])
say("hash", lambda: [utils.validate_file(io.BytesIO(b"text\n"), h, "md5") for h in (digest, "0")])
say("other hash", lambda: utils.validate_file(io.BytesIO(), digest, "sha1"))
say("wrong hash", lambda: utils.download_from_url("file.txt", path, hash_value="0"))
say("asset", lambda: utils.get_asset_local_path(path))
steps = []
bar = SimpleNamespace(update=steps.append)
hook = utils.reporthook(bar)
say("progress", lambda: (hook(1, 10), hook(3, 10, 99), steps, bar.total))
