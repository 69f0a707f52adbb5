"""When did it change? Change points, their intervals, and the regimes between them."""
