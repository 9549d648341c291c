"""Loading the Knowledge Base's documents on the workers' side: fetching, crawling, reading and indexing."""
