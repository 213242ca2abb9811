"""What a steerability study asks: its settings, its dilemmas and pairs, and its arms."""
