warren_layer(routing USES base amqp)
