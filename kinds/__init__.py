"""The kinds of column: how each is recognised, parsed, encoded as coordinates and described."""
