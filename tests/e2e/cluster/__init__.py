"""What a cluster promises through crashes, partitions and restarts."""
