"""Writing and reading a store as one JSON document, whose records are in memory.models.export_format."""
