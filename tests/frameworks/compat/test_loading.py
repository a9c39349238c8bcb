"""What a program may load, with the real torch and spaCy."""

import pytest

from tests.compat.programs import RUN, run_program

ENVIRONMENTS = ["programs"]

LOADING = """
    import argparse, pickle, numpy, torch

    class Corpus: ...

    def loads(load, *args, **options):
        try:
            load(*args, **options)
        except (pickle.UnpicklingError, ValueError):
            return False
        return True

    torch.save({"opt": argparse.Namespace(layers=2)}, "options.pt")
    torch.save(Corpus(), "corpus.pt")
    numpy.save("corpus.npy", numpy.array([Corpus()]))
    assert torch.load("options.pt")["opt"].layers == 2
    assert not loads(torch.load, "corpus.pt", weights_only=True)
    assert not loads(numpy.load, "corpus.npy", None, False)
    print(loads(torch.load, "corpus.pt", "cpu"), loads(numpy.load, "corpus.npy"))
"""


@pytest.mark.parametrize(
    ("options", "expected"), [([], "False False\n"), (["--trust-pickles"], "True True\n")]
)
def test_pickles_are_trusted_only_when_asked(options, expected, tmp_path):
    done = run_program(tmp_path, LOADING, launcher=[*RUN, *options])
    assert (done.stdout, done.stderr) == (expected, "")


def test_spacys_short_names_load_the_small_models_with_one_warning(tmp_path):
    program = """
        import spacy
        for language, name in [("en", "en_core_web_sm"), ("de", "de_core_news_sm"), ("it", "fr")]:
            spacy.blank(language).to_disk(name)
        print([spacy.load(name, disable=["ner"]).lang for name in ("en", "de", "en", "fr")])
    """
    done = run_program(tmp_path, program)
    assert done.stdout == "['en', 'de', 'en', 'it']\n"
    assert done.stderr.count("splitting may have changed") == 1
