warren_layer(oversight USES session replication)
