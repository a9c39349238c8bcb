"""The little of MXNet that gluonnlp's objects are made of, and that its pickles name."""
