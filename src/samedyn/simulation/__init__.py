"""Which parameters of a simulator fit a measurement? Its rank among simulated runs says."""
