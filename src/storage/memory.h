#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <map>
#include <optional>

#include "message/batch.h"
#include "storage/sizes.h"

namespace warren::storage {

class Contents;

// Why a run is in memory, which decides how it may leave.
enum class Shelf : std::uint8_t {
  logged,    // Its only other copy is in the write-ahead log. Stamped with its record's number.
  unlogged,  // It has no other copy. Stamped with its turn of arrival.
  awaited,   // Loaded for a reader that has not come back yet. Stamped with when to give up.
  cached,    // It is in a message file too.
};

// A load to start when a certain run is read. None if `bytes` is zero.
struct ReadAhead {
  MessageId from;
  std::uint64_t bytes = 0;
};

// A run in memory.
struct Resident : boost::intrusive::list_base_hook<> {
  Contents* owner = nullptr;
  Run run;
  Shelf shelf = Shelf::cached;
  std::uint64_t stamp = 0;
  ReadAhead ahead;

  IdRange ids() const { return run.ids(); }
  // With its map node and the allocator's overhead.
  std::uint64_t cost_bytes() const { return run.batch.bytes.pinned_bytes() + sizeof(*this) + 80; }
};

// The residents of all a shard's logs, by shelf and oldest first.
class Memory {
 public:
  using List = boost::intrusive::list<Resident>;

  explicit Memory(const Sizes& sizes) : pinning_bytes_max_(sizes.evict_to_bytes) {}

  List& on(Shelf shelf) { return shelves_[raw(shelf)]; }
  std::uint64_t bytes_on(Shelf shelf) const { return bytes_[raw(shelf)]; }
  // What cannot be freed without writing it.
  std::uint64_t unfiled_bytes() const {
    return bytes_on(Shelf::logged) + bytes_on(Shelf::unlogged);
  }
  // Whether there is room to share the run's allocation, however much larger it is.
  bool affords(const Run& run) const {
    return unfiled_bytes() + run.batch.bytes.pinned_bytes() <= pinning_bytes_max_;
  }
  std::uint64_t next_arrival() { return ++arrivals_; }

  // Puts it before `next`, or else last on its shelf.
  void add(Resident& resident, Resident* next = nullptr);
  void remove(Resident& resident);
  void reshelve(Resident& resident, Shelf shelf, std::uint64_t stamp = 0);
  // Makes it the first to leave its shelf.
  void demote(Resident& resident) {
    List& list = on(resident.shelf);
    list.splice(list.begin(), list, list.iterator_to(resident));
  }

 private:
  std::uint64_t pinning_bytes_max_;
  std::array<List, 4> shelves_;
  std::array<std::uint64_t, 4> bytes_{};
  std::uint64_t arrivals_ = 0;
};

// The residents of one log, by id. They are disjoint.
class Residents {
 public:
  Residents(Contents& owner, Memory& memory) : owner_(owner), memory_(memory) {}
  Residents(const Residents&) = delete;
  Residents& operator=(const Residents&) = delete;
  ~Residents() {
    erase_if([](IdRange /*ids*/) { return true; });
  }

  Memory& memory() { return memory_; }
  const std::map<MessageId, Resident>& entries() const { return entries_; }
  Resident* find(MessageId id);
  std::optional<IdRange> first_within(IdRange range) const;

  // Takes the run's ids away from any resident that has them.
  Resident& insert(Run run, Shelf shelf, std::uint64_t stamp);
  void erase(Resident& resident) { erase(entries_.find(resident.run.first)); }

  template <class Predicate>
  void erase_if(Predicate is_dead) {
    erase_between(entries_.begin(), {UINT64_MAX, UINT64_MAX}, is_dead);
  }
  // Asks only about those that overlap `range`.
  template <class Predicate>
  void erase_if(IdRange range, Predicate is_dead) {
    erase_between(first_from(range.first), range.end(), is_dead);
  }

 private:
  using Entries = std::map<MessageId, Resident>;

  template <class Predicate>
  void erase_between(Entries::iterator entry, MessageId end, Predicate is_dead) {
    while (entry != entries_.end() && entry->first < end) {
      entry = is_dead(entry->second.ids()) ? erase(entry) : std::next(entry);
    }
  }
  Entries::iterator first_from(MessageId id);
  Entries::iterator erase(Entries::iterator entry);
  void make_way(IdRange ids);
  Resident& emplace(Run run, Shelf shelf, std::uint64_t stamp, Resident* next);

  Contents& owner_;
  Memory& memory_;
  Entries entries_;
};

}  // namespace warren::storage
