"""The questions that are asked of trials. Each has its tables, findings and figures."""
