"""What the installer needs to put this package under gluonnlp's import names."""

from __future__ import annotations

import sys
from collections import OrderedDict
from typing import Any

from vocabbridge.compat import gluonnlp
from vocabbridge.compat.gluonnlp import base, data, embedding, model, vocab
from vocabbridge.compat.gluonnlp.data import batchify, dataset, tokenizers, tokens, transforms
from vocabbridge.compat.gluonnlp.mxnet import ndarray
from vocabbridge.compat.missing_names import make_module_getattr, make_placeholder_modules
from vocabbridge.compat.releases import full_version, parse_version

MODULES = {
    f"gluonnlp{old}": f"{__package__}{ours}"
    for old, ours in {
        "": "",
        "._constants": ".base",
        ".base": ".base",
        ".data": ".data",
        ".data.batchify": ".data.batchify",
        ".data.batchify.batchify": ".data.batchify",
        ".data.dataset": ".data.dataset",
        ".data.fast_bert_tokenizer": ".data.tokenizers",
        ".data.transforms": ".data.transforms",
        ".data.utils": ".data.tokens",
        ".embedding": ".embedding",
        ".embedding.evaluation": ".embedding.evaluation",
        ".embedding.token_embedding": ".embedding",
        ".model": ".model",
        ".model.utils": ".vocab.pretrained",
        ".vocab": ".vocab",
        ".vocab.bert": ".vocab.bert",
        ".vocab.vocab": ".vocab.vocab",
    }.items()
}
# The rest of gluonnlp's names can be imported and subclassed, and fail when they are used.
# The package kobert, for one, imports MXNet models that its torch users never call.
MODULES |= make_placeholder_modules(
    "gluonnlp",
    """
    data.batchify.embedding data.batchify.language_model data.bert data.bert.glue data.bert.squad
    data.classification data.corpora data.dataloader data.glue data.registry data.sampler
    data.stream data.translation initializer loss metric model.attention_cell model.bert
    model.block model.elmo model.language_model model.seq2seq_encoder_decoder
    model.sequence_sampler model.train model.transformer model.translation optimizer utils
    utils.files utils.parallel vocab.elmo vocab.subwords
    """,
)

# The modules that have working names too.
_MISSING_NAMES = {
    "gluonnlp.data": (
        data,
        """
        ATISDataset BaiduErnieChnSentiCorp BaiduErnieLCQMC BaiduErnieXNLI BakerVerb143
        BiggerAnalogyTestSet CR CoLATask CoNLL2000 CoNLL2001 CoNLL2002 CoNLL2004 ConcatDataset
        ConstWidthBucket DataStream DatasetLoader DatasetStream Enwik8 ExpWidthBucket Fil9
        FixedBucketSampler GBWStream GPT2BPEDetokenizer GPT2BPETokenizer GlueCoLA GlueMNLI GlueMRPC
        GlueQNLI GlueQQP GlueRTE GlueSST2 GlueSTSB GlueWNLI GoogleAnalogyTestSet IMDB IWSLT2015
        JiebaTokenizer LinearWidthBucket MEN MNLITask MPQA MR MRPCTask NLTKMosesDetokenizer
        NLTKMosesTokenizer NLTKStanfordSegmenter NumpyDataset PrefetchingStream QNLITask QQPTask
        RTETask RadinskyMTurk RareWords SNIPSDataset SQuAD SSTTask SST_1 SST_2 STSBTask SUBJ
        SacreMosesDetokenizer SacreMosesTokenizer SemEval17Task2 ShardedDataLoader SimLex999
        SimVerb3500 SimpleDataStream SimpleDatasetStream SortedBucketSampler SortedSampler
        SpacyTokenizer SplitSampler SuperGlueAXb SuperGlueAXg SuperGlueBoolQ SuperGlueCB
        SuperGlueCOPA SuperGlueMultiRC SuperGlueRTE SuperGlueReCoRD SuperGlueWSC SuperGlueWiC TREC
        Text8 UnigramCandidateSampler UniversalDependencies21 WMT2014 WMT2014BPE WMT2016 WMT2016BPE
        WNLITask WikiText103 WikiText103Raw WikiText2 WikiText2Raw WordAnalogyEvaluationDataset
        WordSim353 WordSimilarityEvaluationDataset XNLITask YangPowersVerb130
        align_position2doc_spans check_is_max_context concat_sequences convert_index
        convert_squad_examples create get_doc_spans get_task get_tokenizer improve_answer_span
        lcs_match list_datasets register slice_sequence tokenize_and_align_positions
        train_valid_split truncate_seqs_equal
        """,
    ),
    "gluonnlp.data.batchify": (
        data.batchify,
        "CorpusBPTTBatchify CorpusBatchify EmbeddingCenterContextBatchify StreamBPTTBatchify",
    ),
    "gluonnlp.data.transforms": (
        transforms,
        """
        GPT2BPEDetokenizer GPT2BPETokenizer JiebaTokenizer NLTKMosesDetokenizer NLTKMosesTokenizer
        NLTKStanfordSegmenter SacreMosesDetokenizer SacreMosesTokenizer SpacyTokenizer
        """,
    ),
    "gluonnlp.model": (model, "*"),
    "gluonnlp.vocab": (
        vocab,
        """
        ByteSubwords ELMoCharVocab NGramHashes SubwordFunction create_subword_function
        list_subword_functions register_subword_function
        """,
    ),
}
for _old_name, (_module, _names) in _MISSING_NAMES.items():
    vars(_module)["__getattr__"] = make_module_getattr(_old_name, _names)

# Where the real library defines each class and function, which is how a pickle names it.
_DEFINED_IN: dict[str, list[Any]] = {
    "gluonnlp.data.batchify.batchify": [getattr(batchify, name) for name in batchify.__all__],
    "gluonnlp.data.dataset": [getattr(data, name) for name in dataset.__all__],
    "gluonnlp.data.fast_bert_tokenizer": [
        tokenizers.BasicTokenizer,
        tokenizers.WordpieceTokenizer,
    ],
    "gluonnlp.data.transforms": [getattr(data, name) for name in transforms.__all__],
    "gluonnlp.data.utils": [getattr(data, name) for name in tokens.__all__],
    "gluonnlp.embedding.token_embedding": [
        embedding.FastText,
        embedding.GloVe,
        embedding.TokenEmbedding,
        embedding.Word2Vec,
    ],
    "gluonnlp.vocab.bert": [vocab.BERTVocab],
    "gluonnlp.vocab.vocab": [vocab.Vocab],
}


class _LookupForTorch:
    """torch fills no subclass of dict but its own few, so a vocabulary's table is read as one."""

    def __new__(cls) -> Any:
        return OrderedDict()


# Only what holds data: the datasets and tokenizers open files that their arguments name.
_SAFE_GLOBALS = [
    (vocab.Vocab, "gluonnlp.vocab.Vocab"),
    (vocab.Vocab, "gluonnlp.vocab.vocab.Vocab"),
    (vocab.BERTVocab, "gluonnlp.vocab.bert.BERTVocab"),
    (data.Counter, "gluonnlp.data.utils.Counter"),
    (_LookupForTorch, "gluonnlp.data.utils.DefaultLookupDict"),
    (embedding.TokenEmbedding, "gluonnlp.embedding.token_embedding.TokenEmbedding"),
    (ndarray.NDArray, "mxnet.ndarray.ndarray.NDArray"),
    (ndarray.zeros, "mxnet.ndarray.utils.zeros"),
]


def take_old_names(release: str | None) -> None:
    """Behave as `release`, and save our objects under gluonnlp's names."""
    base.release = parse_version(release) if release else None
    gluonnlp.__version__ = full_version("gluonnlp", release)
    for module, members in _DEFINED_IN.items():
        for member in members:
            member.__module__ = module


def allow_in_torch_load() -> None:
    serialization: Any = sys.modules.get("torch.serialization")
    # This marks torch 2.6. Older ones take no name beside a class, and load anything by default.
    if hasattr(serialization, "get_unsafe_globals_in_checkpoint"):
        serialization.add_safe_globals(_SAFE_GLOBALS)
