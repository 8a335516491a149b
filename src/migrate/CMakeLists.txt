warren_layer(migrate USES client management LINKS CLI11::CLI11)
