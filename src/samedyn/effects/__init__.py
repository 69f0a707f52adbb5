"""How large a difference is: distances, changes in each channel, and their intervals."""
