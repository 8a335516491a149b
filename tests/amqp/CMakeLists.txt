warren_tests(amqp USES amqp)
