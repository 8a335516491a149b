"""What AMQP clients rely on, checked on Warren and on RabbitMQ alike."""
