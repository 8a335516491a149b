warren_layer(metering USES base io)
