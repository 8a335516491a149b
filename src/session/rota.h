#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <cstdint>

#include "base/time.h"

namespace warren::session {

// A place in at most one Rota, given up on destruction.
using RotaPlace =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

// Shares a budget, such as room in the output, among consumers that take turns. What a turn will
// cost is only a guess, since the consumer's queue may be empty. So when the budget runs out, the
// rest wait until more of it is freed, or else for just a moment.
template <class Member>
class Rota {
 public:
  bool empty() const { return members_.empty(); }
  void join(Member& member) { members_.push_back(member); }
  void on_budget_freed() { resting_until_ = {}; }

  // `give_turn` returns the likely cost. Returns when to call again if nothing is freed before.
  template <class GiveTurn>
  Instant serve(Instant now, std::uint64_t budget, GiveTurn give_turn) {
    if (budget == 0) return never;
    if (now >= resting_until_) {
      while (budget > 0 && !members_.empty()) {
        Member& member = members_.front();
        members_.pop_front();
        budget -= std::min<std::uint64_t>(budget, give_turn(member));
      }
      if (!members_.empty()) resting_until_ = now + 1ms;
    }
    return members_.empty() ? never : resting_until_;
  }

 private:
  boost::intrusive::list<Member, boost::intrusive::constant_time_size<false>> members_;
  Instant resting_until_{};
};

}  // namespace warren::session
