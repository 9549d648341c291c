"""What `manage.py start` runs, and how it keeps it running."""
