"""Text that no framework's format claims: a table, or a token to a line.

1. `layout.py` finds the separator, the header and the token's column in the first lines.
2. `rows.py` reads every row by that layout. One that does not fit is an error.
3. `table.py` decides which numbers are ids and which are counts, where no header says.
4. `lines.py` reads what is no table.
5. `misreadings.py` checks the result of either.
"""
