warren_layer(client USES amqp runtime LINKS OpenSSL::SSL Boost::url)
