"""Vocabularies that no format claims: classes and dicts of people's own.

The decisions come in this order. Their numbers are in `model.thresholds`, and the names that they
go by in `format_kit.name_patterns`.

`conversion.search` goes through a file's records, the shallowest first. At each:

1. A tensor is passed over, and its shape is remembered.
2. The formats are asked, in the order of their table. What one claims is not guessed at.
3. A known library's object is searched further, but its own lists are options.
4. Each child gets a shape, from `table_shapes` or else `row_tables`: tokens to numbers, ids to
   tokens, a list, or none. Those that are part of an example are dropped.

`candidates` picks among the tables of that one holder:

5. A table with its reverse beside it is a vocabulary, unless the pair is an excerpt of a third.
6. Of the rest, tables with ids before lists, those go that are counts or text, or that only
   restate one already picked.
7. A pair is sure if it has words or a telling name. A lone table is sure if its name, a special at
   one end, its size or its company speaks for it. The others, and stop words, are doubtful.

`home_made` reads each sure one:

8. Added tokens are joined to it, and negative ids set aside.
9. The unknown id is the first of: a `defaultdict`'s default, a `default` attribute, a stated id, a
   negative id of an unknown token, and the id that a `defaultdict` has given most often.
10. The two directions are reconciled, and counts and vectors are taken from beside them.
11. Stated roles come before those that spelling suggests. What is still open becomes a note.

Then `conversion.search` again:

12. The children without a shape are searched, regrouped if the two directions lie in two dicts.
13. Only if the file has nothing sure are the doubtful read: beside tensors, those as long as a
    matrix; otherwise the long ones, and those that stand out near the top.
14. `conversion.vocab_names` names what was found, or `conversion.nothing_found` says what is there.
"""
