"""That memory and descriptors stay bounded, and that each stated limit refuses clearly."""
