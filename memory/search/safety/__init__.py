"""Raising an allergy or a condition when the person is about to take, eat or do what it bears on."""
