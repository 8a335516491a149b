#include "management/exposition.h"

#include <fmt/format.h>

#include <iterator>

#include "management/encodings.h"

namespace warren::management {
namespace {

// A name that is not UTF-8 would make Prometheus refuse the whole scrape, and two such names that
// came out alike would too. So their bytes are spelt out.
void append_label_value(std::string& out, std::string_view value) {
  const bool is_text = is_utf8(value);
  for (const char letter : value) {
    const auto byte = static_cast<unsigned char>(letter);
    if (!is_text && (byte >= 0x80 || letter == '%')) {
      fmt::format_to(std::back_inserter(out), "%{:02X}", byte);
    } else if (letter == '\n') {
      out += "\\n";
    } else {
      if (letter == '\\' || letter == '"') out += '\\';
      out += letter;
    }
  }
}

}  // namespace

std::string labels_of(std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  std::string out;
  for (const auto& [name, value] : labels) {
    out.append(out.empty() ? "{" : ",").append(name).append("=\"");
    append_label_value(out, value);
    out += '"';
  }
  return out + '}';
}

std::string& Exposition::lines_of(std::string_view name, std::string_view help,
                                  std::string_view type) {
  auto found = lines_.find(name);
  if (found == lines_.end()) {
    found = lines_.emplace(name, fmt::format("# TYPE {0} {1}\n# HELP {0} {2}\n", name, type, help))
                .first;
  }
  return found->second;
}

void Exposition::add(std::string_view name, std::string_view help, std::uint64_t value,
                     std::string_view labels) {
  std::string& lines = lines_of(name, help, name.ends_with("_total") ? "counter" : "gauge");
  fmt::format_to(std::back_inserter(lines), "{}{} {}\n", name, labels, value);
}

void Exposition::add_histogram(std::string_view name, std::string_view help,
                               const metering::Latencies& latencies) {
  const auto out = std::back_inserter(lines_of(name, help, "histogram"));
  const auto& bounds = metering::Latencies::bounds;
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < bounds.size(); ++at) {
    count += latencies.counts.at(at);
    fmt::format_to(out, "{}_bucket{{le=\"{}\"}} {}\n", name,
                   std::chrono::duration<double>(bounds.at(at)).count(), count);
  }
  count += latencies.counts.back();
  fmt::format_to(out, "{0}_bucket{{le=\"+Inf\"}} {1}\n{0}_sum {2}\n{0}_count {1}\n", name, count,
                 static_cast<double>(latencies.sum_microseconds) / 1e6);
}

std::string Exposition::text() && {
  std::string whole;
  for (auto& [name, lines] : lines_) whole += std::exchange(lines, {});
  return whole;
}

}  // namespace warren::management
