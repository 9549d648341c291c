"""The Knowledge Base: documents that a PAL should know, cut into passages and searched."""
