warren_layer(queue USES registry)
