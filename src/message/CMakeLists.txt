warren_layer(message USES base)
