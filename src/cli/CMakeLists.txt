warren_layer(cli USES admin server)
