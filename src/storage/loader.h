#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "io/actor.h"
#include "io/trouble.h"
#include "storage/job_listener.h"
#include "storage/reader.h"

namespace warren::storage {

// Answers reads: from memory at once, or by loading from a message file on the bulk worker. It
// keeps the runs that it has loaded or is loading within Sizes::cache_bytes, or to one load. The
// logs that are being read divide that equally, so that none evicts what another has yet to use.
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
  std::uint64_t load_bytes_max() const;
  std::uint64_t choose_bytes(Request request, const Reader& reader, const Extent& extent) const;
  void forget_idle_readers(Instant now);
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
  std::map<LogKey, Reader> readers_;
  std::uint64_t turn_ = 1;
  Instant forget_at_ = never;
  std::uint64_t loading_bytes_ = 0;
  io::Retry retry_;
};

}  // namespace warren::storage
