warren_layer(server USES admin shard storage)
