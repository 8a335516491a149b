warren_layer(session USES publishing LINKS OpenSSL::Crypto)
