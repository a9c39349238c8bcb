"""`verify`: whether a model still says what it said."""
