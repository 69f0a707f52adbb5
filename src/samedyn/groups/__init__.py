"""Which of these is unlike the rest? One verdict for many groups, and who differs from whom."""
