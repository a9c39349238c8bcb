"""The rest of gluonnlp's names. Each imports and can be subclassed, and fails when it is used.

The package kobert, for one, imports MXNet models that its torch users never call.
"""

from vocabbridge.compat.gluonnlp import data, model, vocab
from vocabbridge.compat.gluonnlp.data import transforms
from vocabbridge.compat.missing_names import explaining_getattr, hollow_modules

MODULES = hollow_modules(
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
_NAMES = {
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
for _old_name, (_module, _names) in _NAMES.items():
    vars(_module)["__getattr__"] = explaining_getattr(_old_name, _names)
