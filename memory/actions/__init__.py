"""Every write, as a named function that takes an actor and audits in the same transaction."""
