"""django-q2 stores a task by its import path, so the rows of every release need these two names."""

from memory.integrations.webhooks import prune_log, send_due

__all__ = ["prune_log", "send_due"]
