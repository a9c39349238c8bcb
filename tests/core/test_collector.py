import gc

import pytest

import vocabbridge as vb


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_loading_leaves_the_collector_as_it_was(switch, load_text):
    try:
        switch()
        before = gc.isenabled()
        load_text("a\nb\n")
        assert gc.isenabled() == before
        with pytest.raises(vb.VocabError):
            load_text("")
        assert gc.isenabled() == before
    finally:
        gc.enable()
