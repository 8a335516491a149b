warren_layer(config USES base definitions runtime session)
