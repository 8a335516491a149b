warren_layer(perf USES client LINKS CLI11::CLI11 Boost::json)
