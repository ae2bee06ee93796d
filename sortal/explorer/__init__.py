"""The explorer's page, the data that it shows, and the server with its SPARQL endpoint."""
