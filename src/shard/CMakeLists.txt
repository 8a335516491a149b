warren_layer(shard USES oversight session publishing queue controller)
