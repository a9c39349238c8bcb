import pytest

from tests.checkpoints.toys import table
from vocabbridge.checkpoints.layer_names import role_of, side_of
from vocabbridge.checkpoints.weights import Weight

NAMES = {
    "embedding": """
        embedding.weight embed.weight emb.weight encoder.weight src_emb.embeddings.weight
        encoder.embeddings.make_embedding.emb_luts.0.weight bert.embeddings.word_embeddings.weight
        model.embed_tokens.weight transformer.wte.weight shared.weight src_embed.0.lut.weight
        arg:hybridsequential0_embedding0_weight rnnmodel0_embedding0_weight wordEmbeds.weight
        attn_decoder.embedding.weight tok_embeddings.weight
    """,
    "output": """
        generator.0.weight generator.proj.weight lm_head.weight decoder.weight decoder.fc_out.weight
        out.weight output_layer.weight cls.predictions.decoder.weight attn_decoder.out.weight
    """,
    "inner": """
        bert.embeddings.position_embeddings.weight bert.embeddings.token_type_embeddings.weight
        transformer.wpe.weight pos_emb.weight decoder.embed_positions.weight rnn.weight_ih_l0
        decoder.attn.linear_out.weight encoder.layer.0.output.dense.weight self_attn.out_proj.weight
        generator.linear_copy.weight net0_lstm0_l0_i2h_weight decoder.rnn.layers.0.weight_hh
    """,
    "unknown": "0.weight fc.weight linear.weight weight net0_dense0_weight rnn.fc.weight",
}


@pytest.mark.parametrize("role", NAMES)
def test_names_from_real_models(role):
    tensor = table(3, 2)
    found = {name: role_of(Weight("", name, tensor, "model")) for name in NAMES[role].split()}
    assert found == dict.fromkeys(found, role)


def test_sides():
    assert {side_of(n) for n in ["src", "SRC", "source_vocab", "encoder.emb.weight"]} == {"source"}
    assert {side_of(n) for n in ["tgt", "TRG", "model.decoder.emb.weight"]} == {"target"}
    assert {side_of(n) for n in ["vocab", "resource", "encoder_decoder.emb.weight"]} == {None}
