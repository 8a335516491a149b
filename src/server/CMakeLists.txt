warren_layer(server USES admin management shard storage LINKS PkgConfig::systemd)
