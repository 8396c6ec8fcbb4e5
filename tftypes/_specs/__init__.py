"""The one model of an annotation: axis terms, dtype rules, specs and forms, and the parser that makes them."""
