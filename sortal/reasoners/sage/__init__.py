"""SAGE, the Sequential Analogical Generalization Engine, as Liang and Forbus (2014) describe it."""
