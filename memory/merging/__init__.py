"""Working out what merging two people does. It only reads, so the preview and the merge share it."""
