"""What KoBERT's users need of gluonnlp beyond its behaviour in 0.10."""

import pytest

from tests.compat.programs import RUN, run_program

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
    ("text", "lower", "is_told"),
    [("é", False, True), ("한", False, True), ("é", True, False), ("中", False, False)],
)
def test_text_that_release_0_8_split_otherwise_is_told_of_once(text, lower, is_told, tmp_path):
    program = f"""
        import gluonnlp as nlp
        tokenizer = nlp.data.BERTTokenizer(nlp.vocab.BERTVocab({{"e": 1}}), lower={lower})
        tokenizer({text!r}), tokenizer({text!r})
    """
    assert run_program(tmp_path, program, launcher=FORCED).stderr.count("Up to 0.8") == is_told
