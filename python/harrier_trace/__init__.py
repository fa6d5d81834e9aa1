"""Traces what unmodified Python code does with its input, in the miner's event format.

The input is a subclass of str that knows where each character came from (text.py). What a subclass
cannot see, such as `c in "abc"`, is reached by rewriting modules as they are imported (rewrite.py)
so that they call hooks.py. This package is private to Harrier.
"""
