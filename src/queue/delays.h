#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <variant>

#include "base/share.h"
#include "storage/store.h"

namespace warren::queue {

// Puts the messages behind a delayed exchange in the order of their due times, in bounded memory.
//
// Similar delays share a lane of the log, so a lane falls due nearly in order, and only its front
// has to be watched. A message that is nearly due goes into an index. If that is full, it moves to
// the lane for what is left of its delay instead, which is in better order. The lanes of the
// shortest delays are in exact order.
class Delays {
 public:
  struct Idle {};
  struct Release {
    IdRange ids;
    Run at_hand;  // May be empty.
  };
  // The run is to be written again in `lane`, and its new ids given to `on_moved`.
  struct Move {
    Run run;
    std::uint8_t lane;
  };
  using Step = std::variant<Idle, Release, Move>;

  Delays(storage::Log& log, Share& memory) : log_(log), stake_(memory) {}

  static std::uint8_t lane_for(std::uint64_t delay_ms);

  void add(const IdSet& ids);
  Step next(WallMillis now);
  // When to ask again, or zero. Besides that, it may be waiting for the disk or for its moves.
  WallMillis wake_at(WallMillis now) const;

  void on_moved(IdRange ids) { moves_.ids.add(ids); }
  // Ends a batch of moves, and says whether there is one. No more come until it is committed.
  bool close_moves();
  void on_moves_committed() { add(std::exchange(moves_, {}).ids); }

 private:
  struct Lane {
    WallMillis bound = 0;  // None of its messages is due before this.
    WallMillis last_due = 0;
    std::uint64_t runs_in_order = 0;  // Up to the one that is `last_due`.
  };
  // An entry of the index: many neighbours that fall due in order and are read back from the store,
  // or one small run that is kept here, because to fetch it alone would cost a whole block.
  struct Stretch {
    std::uint64_t count;
    Run at_hand;

    std::uint64_t cost_bytes() const;
  };
  struct Moves {
    IdSet ids;
    std::uint64_t bytes = 0;
    WallMillis first_due = INT64_MAX;
    bool is_closed = false;
  };

  bool may_release(WallMillis now) const;
  std::optional<std::uint8_t> lane_to_advance(WallMillis now) const;
  // These two are empty if they leave nothing for the caller to do or to wait for.
  std::optional<Step> release_earliest();
  std::optional<Step> advance(std::uint8_t lane, WallMillis now);
  std::optional<IdRange> front_of(std::uint8_t lane) const;
  void take_front(const Run& run);
  bool try_to_index(const Run& run, WallMillis now);
  void index(MessageId first, WallMillis due, Stretch stretch);

  storage::Log& log_;
  IdSet in_lanes_;
  std::map<std::uint8_t, Lane> lanes_;  // Those that have messages.

  Share::Stake stake_;
  std::map<MessageId, Stretch> stretches_;
  std::set<std::pair<WallMillis, MessageId>> by_due_;

  Moves moves_;
};

}  // namespace warren::queue
