warren_layer(management USES admin publishing shard LINKS warren_console Boost::url)
