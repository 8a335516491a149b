"""The commands scripts/chaos and scripts/failover. See docs/fault-testing.md."""
