warren_layer(raft USES base io)
