#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace warren {

// Damaged input, in an allocation of exactly its size so that a sanitizer sees any overrun.
class Mutant {
 public:
  Mutant(std::string bytes, Random& random) {
    for (auto edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
      const std::size_t at = random.below(bytes.size());
      switch (random.below(6)) {
        case 0:
          bytes.resize(at);
          break;
        case 1:
          bytes.erase(at, 1);
          break;
        case 2:
          bytes.insert(at, 1, static_cast<char>(random.next()));
          break;
        case 3:
          bytes[at] = bytes[random.below(bytes.size())];
          break;
        case 4:
          bytes[at] = '\xff';
          break;
        default:
          bytes[at] = static_cast<char>(bytes[at] ^ 1 << random.below(8));
      }
    }
    bytes_ = std::vector<char>(bytes.begin(), bytes.end());
  }

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

}  // namespace warren
