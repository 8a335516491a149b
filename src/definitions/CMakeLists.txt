warren_layer(definitions USES base amqp routing LINKS OpenSSL::Crypto PkgConfig::pcre2)
