"""The fixed list of `torch.nn` layers that are described and rebuilt, with their arguments."""

from __future__ import annotations

from typing import NamedTuple


class StockLayer(NamedTuple):
    name: str
    # Each constructor argument, and the dotted attribute in which a layer keeps it.
    arguments: dict[str, str]
    # The arguments that have no default.
    required: list[str]


_CONVOLUTION = "in_channels out_channels kernel_size | stride padding dilation groups bias"
_RECURRENT = "input_size hidden_size | num_layers bias batch_first dropout bidirectional"
_LOOKUP = "num_embeddings embedding_dim | padding_idx max_norm norm_type scale_grad_by_freq sparse"
# `#` stands for 1, 2 and 3. The arguments before `|` are required.
_ROWS = {
    "Module Sequential ModuleList ModuleDict ParameterList ParameterDict Identity": "|",
    "DataParallel": "|",
    "Linear": "in_features out_features | bias",
    "NonDynamicallyQuantizableLinear": "in_features out_features | bias",
    "Bilinear": "in1_features in2_features out_features | bias",
    "Embedding": _LOOKUP,
    "EmbeddingBag": f"{_LOOKUP} mode include_last_offset",
    "LSTM": f"{_RECURRENT} proj_size",
    "GRU": _RECURRENT,
    "RNN": f"{_RECURRENT} nonlinearity",
    "LSTMCell GRUCell RNNCell": "input_size hidden_size | bias nonlinearity",
    "Conv#d": f"{_CONVOLUTION} padding_mode",
    "ConvTranspose#d": f"{_CONVOLUTION} output_padding",
    "MaxPool#d": "kernel_size | stride padding dilation return_indices ceil_mode",
    "AvgPool#d": "kernel_size | stride padding ceil_mode count_include_pad divisor_override",
    "AdaptiveMaxPool#d AdaptiveAvgPool#d": "output_size | return_indices",
    "ConstantPad#d": "padding value |",
    "CircularPad#d ZeroPad#d ReflectionPad#d ReplicationPad#d": "padding |",
    "BatchNorm#d InstanceNorm#d SyncBatchNorm": "num_features | eps momentum affine"
    " track_running_stats",
    "LayerNorm RMSNorm": "normalized_shape | eps elementwise_affine bias",
    "GroupNorm": "num_groups num_channels | eps affine",
    "Dropout Dropout#d AlphaDropout FeatureAlphaDropout": "| p inplace",
    "Flatten": "| start_dim end_dim",
    "Unflatten": "dim unflattened_size |",
    "Unfold": "kernel_size | dilation padding stride",
    "Fold": "output_size kernel_size | dilation padding stride",
    "LPPool#d": "norm_type kernel_size | stride ceil_mode",
    "MaxUnpool#d": "kernel_size | stride padding",
    "PixelShuffle": "upscale_factor |",
    "PixelUnshuffle": "downscale_factor |",
    "UpsamplingBilinear2d UpsamplingNearest2d": "| size scale_factor",
    "LocalResponseNorm": "size | alpha beta k",
    "Hardshrink Softshrink": "| lambd",
    "Upsample": "| size scale_factor mode align_corners recompute_scale_factor",
    "CosineSimilarity": "| dim eps",
    "PairwiseDistance": "| p eps keepdim",
    "MultiheadAttention": "embed_dim num_heads | dropout bias=in_proj_bias add_bias_kv=bias_k"
    " add_zero_attn kdim vdim batch_first",
    "TransformerEncoderLayer TransformerDecoderLayer": "d_model=self_attn.embed_dim"
    " nhead=self_attn.num_heads | dim_feedforward=linear1.out_features dropout=dropout.p activation"
    " layer_norm_eps=norm1.eps batch_first=self_attn.batch_first norm_first bias=linear1.bias",
    "TransformerEncoder TransformerDecoder": "| num_layers enable_nested_tensor mask_check",
    "Transformer": "| d_model nhead num_encoder_layers=encoder.num_layers"
    " num_decoder_layers=decoder.num_layers batch_first",
    "AdaptiveLogSoftmaxWithLoss": "| in_features n_classes cutoffs div_value head_bias",
    "ReLU ReLU6 SELU SiLU Mish Hardsigmoid Hardswish": "| inplace",
    "Sigmoid Tanh LogSigmoid Softsign Softmax2d Tanhshrink": "|",
    "Softmax LogSoftmax Softmin GLU": "| dim",
    "ELU CELU": "| alpha inplace",
    "LeakyReLU": "| negative_slope inplace",
    "RReLU": "| lower upper inplace",
    "PReLU": "| num_parameters",
    "GELU": "| approximate",
    "Hardtanh": "| min_val max_val inplace",
    "Softplus": "| beta threshold",
    "Threshold": "threshold value | inplace",
    "CrossEntropyLoss NLLLoss": "| ignore_index reduction label_smoothing",
    "BCELoss BCEWithLogitsLoss MSELoss L1Loss MultiLabelSoftMarginLoss": "| reduction",
    "SoftMarginLoss MultiLabelMarginLoss": "| reduction",
    "PoissonNLLLoss GaussianNLLLoss": "| log_input full eps reduction",
    "SmoothL1Loss HuberLoss": "| reduction beta delta",
    "KLDivLoss": "| reduction log_target",
    "CTCLoss": "| blank reduction zero_infinity",
    "CosineEmbeddingLoss MarginRankingLoss HingeEmbeddingLoss": "| margin reduction",
    "MultiMarginLoss TripletMarginLoss": "| p margin reduction",
}
_RENAMED = {"_LinearWithBias": "NonDynamicallyQuantizableLinear"}  # torch 1.6 to 1.8
_PACKAGES = ("torch.nn.modules.", "torch.nn.parallel.data_parallel.")


def _parse_row(name: str, row: str) -> StockLayer:
    arguments = [word.partition("=") for word in row.replace("|", "").split()]
    required = [word.partition("=")[0] for word in row.partition("|")[0].split()]
    return StockLayer(name, {word: place or word for word, _, place in arguments}, required)


STOCK_LAYERS = {
    name: _parse_row(name, row)
    for patterns, row in _ROWS.items()
    for axes in "123"
    for name in patterns.replace("#", axes).split()
}


def stock_layer(class_path: str) -> StockLayer | None:
    """The layer that a pickle's class name means, in any release of torch."""
    name = class_path.rpartition(".")[2]
    return STOCK_LAYERS.get(_RENAMED.get(name, name)) if class_path.startswith(_PACKAGES) else None
