"""Reading and writing files: text, YAML and tables."""
