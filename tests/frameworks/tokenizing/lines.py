"""Seeded text on which tokenizers tend to disagree."""

import random

_COMMON = """the of and to in is that it was for on are as with his they at be this from have or by
one had not but what all were when we there can an your which their said if do will each about how
up out them then she many some so these would other into has more her two like him see time could
lower lowest newer newest wider tokenization unbelievable playing played international"""
WORDS = _COMMON.split()
ODD_WORDS = {
    "punctuation": "don't it's U.S. Mr. e.g. (a) [b] {c} a-b a_b 3.14 1,000 $5 50% a/b ... ?! ; :"
    ' "quoted" “curly” ‘s — … & <br /> a@b.c #tag @@ ## ``',
    "accents": "café Café CAFÉ naïve Ångström cafe\u0301 Straße İstanbul ΟΔΟΣ οδός Привет"
    " ﬁne ½ x² Ａｂ",
    "scripts": "日本語 中文字 こんにちは カタカナ ｶﾞ 한국어 안녕하세요 ไทย हिन्दी مرحبا שלום"
    " 。 、 \u0628\u0651\u064e",
    "emoji": "🙂 👍🏽 👩\u200d💻 🇫🇷 ❤\ufe0f ™ ©",
    "specials": "<unk> <pad> <s> </s> <mask> [UNK] [CLS] [SEP] [MASK] [PAD] <|endoftext|> <OOV>"
    " <extra_id_0> <0x41> </w> ▁ Ġ",
}
ODD_SPACES = ["", "  ", "\t", "\xa0", "\u3000", "\u2003", "\u200b", "\xad", "\x1c", "\x85", "\r"]
ODD_SPACES += ["\n", "\x0b", "\u2028", "\ufeff", "\x07", "\ufffd", "\ue000", "\r ", " \t "]


def varied_lines(count, seed):
    generator = random.Random(seed)
    odd = [word for words in ODD_WORDS.values() for word in words.split(" ")]

    def word():
        if generator.random() < 0.25:
            return generator.choice(odd)
        plain = generator.choice(WORDS)
        spelled = generator.choice([plain] * 6 + [plain.title(), plain.upper()])
        return spelled + generator.choice([""] * 12 + list(",.!?'"))

    def space():
        return generator.choice(ODD_SPACES) if generator.random() < 0.1 else " "

    def line():
        words = [word() + space() for _ in range(generator.randrange(14))]
        text = "".join(words)
        return generator.choice([text, space() + text] + [text.removesuffix(" ")] * 6)

    return ["", " ", "a" * 101, "b" * 201, *(line() for _ in range(count - 4))]


LINES = varied_lines(2000, seed=0)
# Short, so that some words and characters of LINES are unknown.
TRAINING = [" ".join(line.split()) for line in varied_lines(120, seed=1)[4:] if line.strip()]
PLAIN = ["the lower one is newer", "they said it was unbelievable"]
