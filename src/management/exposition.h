#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "metering/latencies.h"

namespace warren::management {

// Prometheus's `{name="value",...}`, escaped.
std::string labels_of(std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

// Writes Prometheus's text format. Samples may come in any order: each is filed under its name.
// As is the custom, a name that ends in _total is a counter's, and any other a gauge's.
class Exposition {
 public:
  void add(std::string_view name, std::string_view help, std::uint64_t value,
           std::string_view labels = "");
  void add_histogram(std::string_view name, std::string_view help,
                     const metering::Latencies& latencies);
  std::string text() &&;

 private:
  std::string& lines_of(std::string_view name, std::string_view help, std::string_view type);

  std::map<std::string, std::string, std::less<>> lines_;
};

}  // namespace warren::management
