"""The tokenizers of `torchtext.transforms`, on awkward text."""

import json
import pickle
import random
from collections import Counter
from functools import partial
from pathlib import Path

import sentencepiece
import torch
from printing import say, say_all, sentences, write
from torchtext import transforms

PARTS = [*"abAB  \t\n\r\v\f'.,-_19éÉΣσİж中한¿\xa0\x85\u2028\u200b\u0301\ufffd\ue000😀", "'s", "'ll",
         "  ", "[CLS]", " [CLS] ", "<|end|>", "the"]  # fmt: skip
chance = random.Random(0)
TEXTS = ["".join(chance.choices(PARTS, k=chance.randint(0, 12))) for _ in range(1500)]
TEXTS += ["ж" * 50, "ж" * 51, "a" * 100, "a" * 101]


def check(label, tokenizer):
    say(label, lambda: tokenizer("The cat's  'll É, [CLS] <|end|>"))
    say_all(label, [partial(tokenizer, text) for text in TEXTS])
    say("list", lambda: tokenizer(["a b", ""]))
    say("number", lambda: tokenizer(1))


def saved_and_loaded(tokenizer):
    """Under today's torch, `weights_only` is on."""
    torch.save(tokenizer, "tokenizer.pt")
    return torch.load("tokenizer.pt")


def check_copies(tokenizer):
    say("pickled", lambda: pickle.loads(pickle.dumps(tokenizer))("the cat's"))
    say("scripted", lambda: torch.jit.script(tokenizer)("the cat's"))
    say("saved", lambda: saved_and_loaded(tokenizer)("the cat's"))


letters = [*"abABeEéÉσΣiж中한\u1112\u1161\u11ab\u0301😀19\u2028"]
pieces = ["[PAD]", "[UNK]", "", "[CLS]", "the", "the", *"[]'.,", *letters]
vocab = write("vocab.txt", [*pieces, *(f"##{letter}" for letter in letters)])
for options in (
    {},
    {"return_tokens": True, "never_split": ["[CLS]", "É"]},
    {"do_lower_case": False},
    {"do_lower_case": False, "strip_accents": False},
):
    check(f"BERT {options}", transforms.BERTTokenizer(vocab, **options))
check_copies(transforms.BERTTokenizer(vocab))

printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
others = [byte for byte in range(256) if byte not in printable]
spelling = {byte: chr(byte) for byte in printable}
spelling.update({byte: chr(256 + place) for place, byte in enumerate(others)})
# Merges that cross every kind of boundary show where the text was cut beforehand.
spelled = ["".join(spelling[byte] for byte in text.encode()) for text in TEXTS]
counts = Counter(pair for text in spelled for pair in zip(text, text[1:]))
merges = [pair for pair, _ in counts.most_common(400)]
merges += [(left + right, "s") for left, right in merges[:99]]
tokens = dict.fromkeys([*spelling.values(), *map("".join, merges), "<|end|>"])
Path("encoder.json").write_text(json.dumps({token: place for place, token in enumerate(tokens)}))
files = ("encoder.json", write("vocab.bpe", ["#version: 0.2", *map(" ".join, merges)]))
check("GPT-2 tokens", transforms.GPT2BPETokenizer(*files, return_tokens=True))
gpt2 = transforms.GPT2BPETokenizer(*files)
check("GPT-2", gpt2)
check_copies(gpt2)
specials = {"eos_token": "<|end|>", "additional_special_tokens": ["[CLS]"]}
say("added", lambda: (gpt2.add_special_tokens(specials), gpt2.add_special_tokens(specials)))
say("no such role", lambda: gpt2.add_special_tokens({"end": "x"}))
say_all("specials", [partial(gpt2, text) for text in TEXTS if text])
say_all("decoded", [lambda text=text: [gpt2.decode(gpt2(text))] for text in TEXTS if text])

ends = [(left, right + "</w>") for left, right in merges[:150]]
clip_merges = [pair for both in zip(ends, merges) for pair in both]
clip_file = write("clip.bpe", ["#version: 0.2", *map(" ".join, clip_merges)])
clip = transforms.CLIPTokenizer(clip_file)
check("CLIP", clip)
check("CLIP tokens", transforms.CLIPTokenizer(clip_file, num_merges=99, return_tokens=True))
check_copies(clip)
say("CLIP's specials", lambda: clip("<|startoftext|>A <|EndOfText|> !<|endoftext|>"))
numbered = sorted(clip.bpe.bpe_encoder_)
Path("clip.json").write_text(json.dumps({token: place for place, token in enumerate(numbered)}))
check("CLIP with its table", transforms.CLIPTokenizer(clip_file, "clip.json"))

for suffix in (None, "</w>"):
    pairs = [
        ("t", "h"),
        ("th", "e" + (suffix or "")),
        ("a", "b"),
        ("'", "s"),
        ("l", "l"),
        ("É", "a"),
    ]
    known = ["<unk>", "[CLS]", *"abth", *map("".join, pairs), f"a{suffix}", "\n"]
    Path("letters.json").write_text(json.dumps({token: place for place, token in enumerate(known)}))
    paths = ("letters.json", write("letters.bpe", ["#version: 0.2", *map(" ".join, pairs)]))
    by_letter = partial(transforms.CharBPETokenizer, *paths, suffix=suffix)
    check(f"letters {suffix}", by_letter(return_tokens=True, special_tokens=["[CLS]"]))
    check(f"letters {suffix} with no unknown token", by_letter())
    lenient = by_letter(unk_token="<unk>")
    check(f"letters {suffix} as ids", lenient)
    say("decoded", lambda t=lenient: (t.vocab_size, t.decode([*t("the ab z a"), 99])))
    say("pickled", lambda t=lenient: pickle.loads(pickle.dumps(t))("bathe the"))
    say("saved", lambda t=lenient: saved_and_loaded(t)("bathe the"))
    say("no such token", partial(by_letter, special_tokens=["[SEP]"]))

for patterns in (
    [(r"\'", " '  "), (r"\.", " . "), (r"\s+", " ")],
    [(r"(\w+)-(\d)?", r"\2 \1\\\0"), (r"[^\W\d]\b", r"\0 "), (r"[\S]\D$", "!")],
    [(r"a*", "-"), (r"[[:punct:]\x{e9}]", r" \0 "), (r"(?i)É|\W\z", "E")],
    [(r"\pP|\p{Han}", r" \0 "), (r"(?m)\w$", "")],
):
    check(f"regex {patterns!a}", transforms.RegexTokenizer(patterns))
check_copies(transforms.RegexTokenizer([("'", " ' ")]))

sentencepiece.SentencePieceTrainer.train(
    input=write("text.txt", sentences(200)), model_prefix="m", vocab_size=40, model_type="bpe"
)
check("SentencePiece", transforms.SentencePieceTokenizer("m.model"))
check_copies(transforms.SentencePieceTokenizer("m.model"))
steps = transforms.Sequential(transforms.BERTTokenizer(vocab), transforms.StrToIntTransform())
say("steps", lambda: (steps(["a b", "the"]), torch.jit.script(steps)(["a b", "the"])))


say("is_jitable", lambda: (gpt2.is_jitable, gpt2.__prepare_scriptable__().is_jitable))
