#include "storage/loader.h"

namespace warren::storage {
namespace {

// How long a loaded run is safe from eviction while its reader has not come back. Without this,
// many readers with little memory could evict each other's runs for ever.
constexpr Duration awaited_duration = 50ms;
constexpr Duration reader_idle_duration = 1s;
constexpr std::size_t bookmark_blocks = 16;

std::uint64_t stamp_of(Instant instant) {
  return instant.time_since_epoch().count();
}

}  // namespace

struct Loader::Load {
  Start start;
  Tier tier;
  Span span;  // From the start on.
  std::uint64_t bytes;
  IndexPart bookmark;  // What is known of the index, before and after.
  Status outcome;
  ExtentReader::Found found;

  Status run(io::FileSystem& files, const std::string& folder) {
    auto reader = bookmark.covers(span.extent, span.ids.first)
                      ? ExtentReader::open(files, folder, std::move(bookmark))
                      : ExtentReader::open(files, folder, span.extent);
    WARREN_TRY(reader);
    bookmark = reader->index_from(span.ids.first, bookmark_blocks);
    auto read = reader->read(span.ids, bytes);
    WARREN_TRY(read);
    found = std::move(*read);
    for (Run& each : found.runs) unpin(each);
    return {};
  }
};

Loader::Loader(const io::Environment& environment, Inventory& inventory, JobListener& listener)
    : clock_(environment.clock),
      files_(environment.files),
      worker_(environment.bulk_worker),
      inventory_(inventory),
      listener_(listener) {}

std::optional<Run> Loader::read(Contents& log, MessageId id) {
  Resident* resident = log.residents().find(id);
  if (resident == nullptr) {
    WARREN_CHECK(log.live().contains(id));
    if (!requests_.contains({log.key(), id})) readers_[log.key()].on_missed(id, turn_);
    request({log.key(), id}, {.bytes = inventory_.sizes.block_bytes, .awaited = true});
    return std::nullopt;
  }
  if (resident->shelf == Shelf::awaited) readers_[log.key()].on_served(turn_);
  if (resident->shelf == Shelf::awaited || resident->shelf == Shelf::cached) {
    inventory_.memory.reshelve(*resident, Shelf::cached);
    read_ahead(log, std::exchange(resident->ahead, {}));
  }
  log.note_read(resident->ids());
  Run run = resident->run;
  if (id != run.first) run.take_front(id - run.first);
  return run;
}

void Loader::request(Start start, Request request) {
  const auto [entry, is_new] = requests_.try_emplace(start, request);
  entry->second.awaited |= request.awaited;
  if (is_new) waiting_.push_back(start);
  readers_[start.first].is_recent = true;
}

std::uint64_t Loader::load_bytes_max() const {
  return inventory_.sizes.load_bytes_among(readers_.size());
}

std::uint64_t Loader::choose_bytes(Request request, const Reader& reader,
                                   const Extent& extent) const {
  // A load takes only whole blocks, so half of one more rounds to the nearest.
  const std::uint64_t appetite_bytes =
      reader.appetite() * extent.bytes_per_message + inventory_.sizes.small_block_bytes / 2;
  const std::uint64_t allowed_bytes =
      std::max(load_bytes_max(), request.awaited ? appetite_bytes : 0);
  return std::max({std::min(request.bytes, allowed_bytes), inventory_.sizes.small_block_bytes,
                   extent.bytes_per_message});
}

void Loader::forget_idle_readers(Instant now) {
  if (now >= forget_at_) {
    std::erase_if(readers_, [](const auto& reader) { return !reader.second.is_recent; });
    for (auto& [log, reader] : readers_) reader.is_recent = false;
    forget_at_ = never;
  }
  if (forget_at_ == never && !readers_.empty()) forget_at_ = now + reader_idle_duration;
}

void Loader::read_ahead(const Contents& log, ReadAhead ahead) {
  if (ahead.bytes == 0 || load_bytes_max() < inventory_.sizes.block_bytes) return;
  if (const auto next = log.live().first_from(ahead.from)) {
    request({log.key(), next->first}, {.bytes = ahead.bytes});
  }
}

Instant Loader::end_turn(Instant now) {
  ++turn_;
  Memory& memory = inventory_.memory;
  Memory::List& awaited = memory.on(Shelf::awaited);
  while (!awaited.empty() && awaited.front().stamp <= stamp_of(now)) {
    memory.reshelve(awaited.front(), Shelf::cached);
  }
  while (!waiting_.empty() && retry_.is_due(now) && try_to_start(waiting_.front())) {
    waiting_.pop_front();
  }
  trim();
  forget_idle_readers(now);
  if (!retry_.is_due(now)) return retry_.wake_at(now);
  if (awaited.empty() || waiting_.empty()) return forget_at_;
  return Instant(Duration(awaited.front().stamp));
}

bool Loader::try_to_start(Start start) {
  const MessageId id = start.second;
  Contents* log = inventory_.find(start.first);
  if (log == nullptr || !log->live().contains(id) || log->residents().find(id) != nullptr) {
    end_request(start);
    return true;
  }
  const Tier tier = log->tier_of(id);
  const Span* span = log->spans(tier).find(id);
  WARREN_CHECK(span != nullptr);

  const Request request = requests_.at(start);
  Reader& reader = readers_[start.first];
  const std::uint64_t bytes = choose_bytes(request, reader, span->extent);
  const std::uint64_t taken_bytes = loading_bytes_ + inventory_.memory.bytes_on(Shelf::awaited);
  if (taken_bytes + bytes > inventory_.sizes.cache_bytes) {
    if (!request.awaited) {
      end_request(start);
      return true;
    }
    if (taken_bytes > 0) return false;
  }

  loading_bytes_ += bytes;
  const auto load = std::make_shared<Load>(
      Load{start, tier, {between(id, span->ids.end()), span->extent}, bytes});
  if (bytes <= 2 * inventory_.sizes.block_bytes) load->bookmark = std::move(reader.bookmark);
  worker_.submit([load, folder = inventory_.folder,
                  &files = files_] { load->outcome = load->run(files, folder); },
                 [this, load] { finish(*load); });
  return true;
}

void Loader::finish(Load& load) {
  loading_bytes_ -= load.bytes;
  if (!load.outcome) {
    if (!io::is_shortage(load.outcome.error())) return listener_.on_failed(load.outcome.error());
    retry_.fail(load.outcome.error(), clock_.now());
    return waiting_.push_back(load.start);
  }
  retry_.succeed();
  if (Contents* log = inventory_.find(load.start.first)) {
    Reader& reader = readers_[log->key()];
    reader.bookmark = std::move(load.bookmark);
    reader.on_loaded(load.found.searched);
    IdSet not_found;
    not_found.add(load.found.searched);
    for (const Run& run : load.found.runs) not_found.remove(run.ids());
    const Loss loss{log->key(), log->lost_among(not_found, load.tier, load.span.extent)};
    keep(*log, load, requests_.at(load.start).bytes);
    if (!loss.ids.empty()) listener_.on_lost(loss);
  }
  end_request(load.start);
}

void Loader::keep(Contents& log, Load& load, std::uint64_t request_bytes) {
  // Reading the start of this load starts the next, twice as large. So only a reader that keeps up
  // with its loads before they are evicted gets large ones.
  ReadAhead ahead{load.found.searched.end(),
                  std::min(2 * request_bytes, inventory_.sizes.read_ahead_bytes)};
  for (Run& rest : load.found.runs) {
    for_each_gap(log.residents(), rest.ids(), [&](IdRange ids) {
      if (!log.first_kept(ids)) return;
      log.residents().insert(cut_out(rest, ids), Shelf::cached, 0).ahead = std::exchange(ahead, {});
    });
  }
}

void Loader::protect(Contents& log, MessageId id) {
  Resident* resident = log.residents().find(id);
  if (resident == nullptr || resident->shelf != Shelf::cached) return;
  inventory_.memory.reshelve(*resident, Shelf::awaited, stamp_of(clock_.now() + awaited_duration));
}

void Loader::end_request(Start start) {
  const bool awaited = requests_.extract(start).mapped().awaited;
  Contents* log = inventory_.find(start.first);
  if (!awaited || log == nullptr) return;
  protect(*log, start.second);
  listener_.on_loaded(start.first);
}

void Loader::trim() {
  Memory& memory = inventory_.memory;
  Memory::List& cached = memory.on(Shelf::cached);
  while (!cached.empty() &&
         memory.bytes_on(Shelf::cached) + memory.bytes_on(Shelf::awaited) + loading_bytes_ >
             inventory_.sizes.cache_bytes) {
    cached.front().owner->residents().erase(cached.front());
  }
}

}  // namespace warren::storage
