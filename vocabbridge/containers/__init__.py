"""File containers, recognised by content. They give inert records and know no vocabulary."""
