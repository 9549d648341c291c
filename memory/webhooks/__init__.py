"""Only the task paths that queues and schedules hold. The code is in memory/integrations/webhooks.py."""
