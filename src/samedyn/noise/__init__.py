"""How noisy a mean of dependent rows is. Arrays in, arrays out, no words."""
