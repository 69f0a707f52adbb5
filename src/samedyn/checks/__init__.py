"""What the data cannot bear, and what stands out in it. Each check returns findings."""
