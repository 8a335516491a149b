warren_layer(registry USES replication)
