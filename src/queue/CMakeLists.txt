warren_layer(queue USES metering registry)
