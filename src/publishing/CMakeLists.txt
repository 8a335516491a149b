warren_layer(publishing USES queue)
