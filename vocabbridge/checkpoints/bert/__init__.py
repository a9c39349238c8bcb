"""A BERT from any framework, and the transformers folder that it becomes."""
