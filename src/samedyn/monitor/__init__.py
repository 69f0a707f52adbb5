"""Is it still as it was? A learnt reference, and alarms on a stream."""
