# Three nodes behind HAProxy. See docs/installing.md.

name: warren

x-node: &node
  image: warren
  pull_policy: never
  restart: unless-stopped
  # A node gives up on a clean stop by itself, after 80 s.
  stop_grace_period: 2m
  environment:
    RABBITMQ_ERLANG_COOKIE: ${WARREN_COOKIE:?set it to a long random secret}
    RABBITMQ_DEFAULT_USER: admin
    RABBITMQ_DEFAULT_PASS: ${WARREN_PASSWORD:?set it to the password of the user admin}

# No node depends on another, since after a full stop each may have to wait for any other.
services:
  node1:
    <<: *node
    hostname: node1
    ports: ["127.0.0.1:15672:15672"]
    volumes: ["node1:/var/lib/warren", "./compose.conf:/etc/warren/conf.d/cluster.conf:ro"]
  node2:
    <<: *node
    hostname: node2
    ports: ["127.0.0.1:15673:15672"]
    volumes: ["node2:/var/lib/warren", "./compose.conf:/etc/warren/conf.d/cluster.conf:ro"]
  node3:
    <<: *node
    hostname: node3
    ports: ["127.0.0.1:15674:15672"]
    volumes: ["node3:/var/lib/warren", "./compose.conf:/etc/warren/conf.d/cluster.conf:ro"]
  haproxy:
    image: haproxy:2.6
    restart: unless-stopped
    environment:
      FOLLOW_DNS: "yes"
    ports: ["127.0.0.1:5672:5672"]
    volumes: ["../haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]

volumes:
  node1:
  node2:
  node3:
