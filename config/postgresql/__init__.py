"""The local PostgreSQL, and the Django database backend that starts it on first use."""
