warren_layer(config USES base runtime)
