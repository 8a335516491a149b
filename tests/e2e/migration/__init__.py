"""`warren migrate`."""
