"""The built-in learner's reading of what a pupil or a tutor plainly says about a skill."""
