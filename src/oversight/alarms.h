#pragma once

namespace warren::oversight {

// The resources that a node is short of.
struct Alarms {
  bool memory = false;
  bool disk = false;
  friend bool operator==(const Alarms&, const Alarms&) = default;
};

}  // namespace warren::oversight
