"""Files to recordings, and results to files."""
