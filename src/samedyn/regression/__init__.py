"""Expected values, and the residuals from them."""
