"""The normal form of a size: a polynomial in named axes and floors, so that equal sizes compare equal."""
