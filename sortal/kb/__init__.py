"""The store, the readers, the ontology and SPARQL. They know no algorithm."""
