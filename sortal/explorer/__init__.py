"""Showing a hierarchy: the explorer's page and data, its server with a SPARQL endpoint, and a picture."""
