warren_layer(perf USES amqp LINKS CLI11::CLI11 Boost::json)
