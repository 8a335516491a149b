"""Measures Warren beside RabbitMQ. Run it with scripts/benchmark."""
