#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "io/actor.h"
#include "io/trouble.h"
#include "storage/job_listener.h"

namespace warren::storage {

// Answers reads: from memory at once, or by loading from a message file on the bulk worker. It
// keeps the runs that it has loaded or is loading within Sizes::cache_bytes, or to one load.
class Loader {
 public:
  Loader(const io::Environment& environment, Inventory& inventory, JobListener& listener);

  std::optional<Run> read(Contents& log, MessageId id);
  Instant end_turn(Instant now);

 private:
  using Start = std::pair<LogKey, MessageId>;
  struct Request {
    std::uint64_t bytes = 0;
    bool awaited = false;  // Otherwise it only reads ahead.
  };
  struct Load;

  void request(Start start, Request request);
  void read_ahead(const Contents& log, ReadAhead ahead);
  // False if it must wait for room.
  bool try_to_start(Start start);
  void finish(Load& load);
  void keep(Contents& log, Load& load, std::uint64_t request_bytes);
  void protect(Contents& log, MessageId id);
  void end_request(Start start);
  void trim();

  io::Clock& clock_;
  io::FileSystem& files_;
  io::Worker& worker_;
  Inventory& inventory_;
  JobListener& listener_;

  std::map<Start, Request> requests_;  // Waiting or loading.
  std::deque<Start> waiting_;
  std::uint64_t loading_bytes_ = 0;
  io::Retry retry_;
};

}  // namespace warren::storage
