warren_layer(io USES base)
