warren_layer(management USES admin publishing shard LINKS OpenSSL::Crypto)
