"""Do the intervals cover the truth, how wide are they, and do the claims keep their level? All here is simulated.

    python -m benchmarks.calibration [STUDIES] [TABLE...]

Simulated trials go through the same code as a real run's, as many models of one run at a time.
"""
