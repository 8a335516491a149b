warren_layer(publishing USES amqp definitions io message)
