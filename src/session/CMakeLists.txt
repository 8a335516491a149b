warren_layer(session USES publishing)
