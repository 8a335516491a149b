warren_layer(controller USES base io raft)
