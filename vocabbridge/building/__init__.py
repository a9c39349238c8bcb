"""Each framework's ordering rules, word vectors, and the comparison of two vocabularies."""
