"""The items' scores, and whether raters who took no part in them bear them out."""
