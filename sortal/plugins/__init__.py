"""What rdflib finds through entry points: the store "Sortal", and parsers for SME's files."""
