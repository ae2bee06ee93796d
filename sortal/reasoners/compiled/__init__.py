"""Cases as flat arrays for the kernels. `layout` says exactly what the arrays hold."""

from sortal.reasoners.compiled.canonical import canonicalize
from sortal.reasoners.compiled.compiler import compile_cases
from sortal.reasoners.compiled.decompiler import statements, to_case
from sortal.reasoners.compiled.forms import Symbols
from sortal.reasoners.compiled.layout import CaseArrays, concatenate

__all__ = ["CaseArrays", "Symbols", "canonicalize", "compile_cases", "concatenate", "statements", "to_case"]
