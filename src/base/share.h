#pragma once

#include <algorithm>
#include <cstdint>

namespace warren {

// Memory that many users on one shard divide among themselves. Each may fill a part of what is
// still free, so a few get plenty, a crowd stays near the capacity, and nobody waits for another.
class Share {
 public:
  // What one user holds, until it is destroyed.
  class Stake {
   public:
    explicit Stake(Share& share) : share_(share) {}
    Stake(const Stake&) = delete;
    Stake& operator=(const Stake&) = delete;
    ~Stake() { set(0); }

    const Share& share() const { return share_; }
    std::uint64_t bytes() const { return bytes_; }
    void set(std::uint64_t bytes) {
      share_.used_bytes_ += bytes - bytes_;
      bytes_ = bytes;
    }

   private:
    Share& share_;
    std::uint64_t bytes_ = 0;
  };

  explicit Share(std::uint64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;

  std::uint64_t capacity_bytes() const { return capacity_bytes_; }
  std::uint64_t used_bytes() const { return used_bytes_; }
  std::uint64_t free_bytes() const {
    return capacity_bytes_ - std::min(used_bytes_, capacity_bytes_);
  }
  bool is_overdrawn() const { return used_bytes_ > capacity_bytes_; }
  // How much one user may hold now.
  std::uint64_t portion_bytes(std::uint64_t least, std::uint64_t most) const {
    return std::clamp(free_bytes() / 8, least, most);
  }

 private:
  std::uint64_t capacity_bytes_;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace warren
