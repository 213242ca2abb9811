"""The ways of steering, one to a file, and the controls that test them."""
