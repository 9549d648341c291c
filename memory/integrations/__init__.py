"""What talks to other systems: voice platforms, message formats, tools and webhooks."""
