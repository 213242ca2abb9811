"""Making a study's input: value labels, data sets and a first experiment."""
