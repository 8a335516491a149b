warren_layer(replication USES storage definitions)
