"""MXNet parameter files as a source of models, with gluonnlp's BERT among them."""
