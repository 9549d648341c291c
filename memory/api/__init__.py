"""The REST API. Nothing else in `memory` imports this package."""
