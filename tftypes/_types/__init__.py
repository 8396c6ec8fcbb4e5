"""The protocols and generics. Each `.pyi` is the header that checkers read; the `.py` beside it is what runs."""
