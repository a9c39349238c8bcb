"""What KoBERT's users need of gluonnlp beyond its behaviour in 0.10."""

import pytest

from tests.compat.programs import RUN, python, run_program, write_files

FORCED = [*RUN, "--force"]


def test_a_model_imports_and_can_be_subclassed_and_fails_when_used(tmp_path):
    program = """
        import mxnet as mx, vocabbridge
        from gluonnlp.model import BERTModel

        class Own(BERTModel):
            def __init__(self, ctx=mx.cpu(0)): ...

        for use in (Own, mx.gluon.nn.Dense, mx.gluon.Trainer):
            try:
                use()
            except vocabbridge.VocabError as error:
                print(error.message.split()[-1])
    """
    assert run_program(tmp_path, program, launcher=FORCED).stdout.split() == [
        "gluonnlp.model.BERTModel.",
        "mxnet.gluon.nn.Dense.",
        "mxnet.gluon.Trainer.",
    ]


@pytest.mark.parametrize(
    ("text", "lower", "stops"),
    [("é", False, True), ("한", False, True), ("é", True, False), ("e ß ö", False, False)],
)
def test_text_that_release_0_8_split_otherwise_needs_a_release(text, lower, stops, tmp_path):
    program = f"""
        import gluonnlp as nlp
        vocab = nlp.vocab.BERTVocab(dict.fromkeys("e한", 1))
        nlp.data.BERTTokenizer(vocab, lower={lower})({text!r})
    """
    write_files(tmp_path, {"app.py": program})
    done = python(tmp_path, *RUN, "--force", "app.py")
    assert (done.returncode, "`--gluonnlp 0.8`" in done.stderr) == (int(stops), stops)
