"""Taking things out of a store: find the mentions, plan, then apply the plan."""
