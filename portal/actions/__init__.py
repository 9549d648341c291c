"""Every write to the portal's own tables, to users and to memberships. For the rest, see memory.actions."""
