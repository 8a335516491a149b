warren_layer(amqp USES base)
