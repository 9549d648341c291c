"""A package, so that its tests can share one running service and stop it when they are done."""
