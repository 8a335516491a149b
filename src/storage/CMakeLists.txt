warren_layer(storage USES base io message)
