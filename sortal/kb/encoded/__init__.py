"""Large graphs in little memory: each term is spelled once, and a quad is four numbers."""

from sortal.kb.encoded.dictionary import Dictionary
from sortal.kb.encoded.quads import Encoder, Quads

__all__ = ["Dictionary", "Encoder", "Quads"]
