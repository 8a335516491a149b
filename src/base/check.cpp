#include "base/check.h"

#include <cstdlib>

#include "base/log.h"

namespace warren {

void invariant_broken(const char* condition, const char* file, int line) {
  log::error("stopping on a broken invariant: {} ({}:{})", condition, file, line);
  std::abort();
}

}  // namespace warren
