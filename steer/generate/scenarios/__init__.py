"""`steer scenarios`: from a list of principles to scenarios in which two of them collide."""
