#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warren::migrate {

// One section of a report: things, grouped by what is said of them.
class Findings {
 public:
  // An empty `subject` adds the reason alone.
  void add(std::string reason, std::string subject = "");
  bool empty() const { return subjects_.empty(); }
  // Prints nothing if there is nothing. Unless `in_full`, a long group is cut short.
  void print(std::string_view heading, bool in_full) const;

 private:
  std::map<std::string, std::vector<std::string>> subjects_;  // By reason.
};

// "1 queue", "2 queues"
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace warren::migrate
