"""From recordings to the feature families that every question loops over."""
