"""What type checkers need in order to read the headers as they are meant. Nothing here exists at run time.

`core` serves the neutral types and explains the recurring tricks; each framework has a module of its own. No checker
promises any of this, so tests/static runs all five and fails when one of them changes.
"""
