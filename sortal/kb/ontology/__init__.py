"""sortal's vocabulary (sortal.ttl), and predicates, runs and hierarchies as triples and axioms."""
