"""The functions that torchtext 0.6 and 0.12 both have."""

import io
import random
import zipfile
from functools import partial

from printing import say, say_all, sentences
from torchtext.data import functional, get_tokenizer
from torchtext.data.metrics import bleu_score
from torchtext.data.utils import ngrams_iterator
from torchtext.utils import extract_archive, unicode_csv_reader

chance = random.Random(2)
basic = get_tokenizer("basic_english")
say("basic", lambda: basic('It\'s "GOOD".<BR />(Really!) a;b: c,d? İ'))
pieces = [*"'\".,()!?;:<>/ \t\xa0\x1c\u2028aZΣ", "<br />", "<br", " />"]
say_all("basic", [partial(basic, "".join(chance.choices(pieces, k=12))) for _ in range(2000)])
say("others", lambda: (get_tokenizer(None)(" a  b "), get_tokenizer(len) is len))
for arguments in [("basic_english", "de"), ("unheard of",), (1,)]:
    say("refused", partial(get_tokenizer, *arguments))
say("ngrams", lambda: [list(ngrams_iterator(["a", "b", "c"], n)) for n in (0, 2, 5)])


def scored(seed, **options):
    lines = [line.split()[::-1] + line.split() for line in sentences(30, seed)]
    references = [[line[2:] * 2, lines[place - 1] * 3] for place, line in enumerate(lines)]
    return round(bleu_score([[*line[:-1], "a"] for line in lines], references, **options), 6)


say("BLEU", lambda: (scored(0), scored(0, max_n=2, weights=[0.9, 0.1])))
say("BLEU of others", lambda: [scored(seed) for seed in range(1, 6)])
say("no match", lambda: bleu_score([["a", "b"]], [[["c"]]]))
say("weights", lambda: scored(0, max_n=2))
say("lengths", lambda: bleu_score([["a"]], []))

lines = ["Some  Words", "S"]
say("replace", lambda: list(functional.custom_replace([("S", "s"), (r"\s+", "_")])(lines)))
split = list(functional.simple_space_split(lines))
ids = functional.numericalize_tokens_from_iterator({"Some": 4, "S": 2}, split, ["Words"])
say("numericalize", lambda: (split, list(map(list, ids))))
say("csv", lambda: [len(row[0]) for row in unicode_csv_reader(io.StringIO("x" * 200_000))])

with zipfile.ZipFile("corpus.zip", "w") as archive:
    archive.writestr("corpus/train.txt", "text")
say("extract", lambda: extract_archive("corpus.zip", "unpacked"))
say("not an archive", lambda: extract_archive("corpus.rar"))
