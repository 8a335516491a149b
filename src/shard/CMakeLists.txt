warren_layer(shard USES session publishing queue controller)
