warren_layer(definitions USES base amqp controller routing LINKS OpenSSL::Crypto PkgConfig::pcre2)
