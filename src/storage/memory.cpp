#include "storage/memory.h"

#include "storage/ranges.h"

namespace warren::storage {

void Memory::add(Resident& resident, Resident* next) {
  List& list = on(resident.shelf);
  list.insert(next != nullptr ? list.iterator_to(*next) : list.end(), resident);
  bytes_[raw(resident.shelf)] += resident.cost_bytes();
}

void Memory::remove(Resident& resident) {
  on(resident.shelf).erase(List::s_iterator_to(resident));
  bytes_[raw(resident.shelf)] -= resident.cost_bytes();
}

void Memory::reshelve(Resident& resident, Shelf shelf, std::uint64_t stamp) {
  remove(resident);
  resident.shelf = shelf;
  resident.stamp = stamp;
  add(resident);
}

Resident* Residents::find(MessageId id) {
  const auto entry = first_from(id);
  return entry != entries_.end() && entry->first <= id ? &entry->second : nullptr;
}

std::optional<IdRange> Residents::first_within(IdRange range) const {
  return first_entry_within(entries_, range);
}

Resident& Residents::insert(Run run, Shelf shelf, std::uint64_t stamp) {
  make_way(run.ids());
  return emplace(std::move(run), shelf, stamp, nullptr);
}

Residents::Entries::iterator Residents::first_from(MessageId id) {
  return first_ending_after(entries_, id);
}

Residents::Entries::iterator Residents::erase(Entries::iterator entry) {
  memory_.remove(entry->second);
  return entries_.erase(entry);
}

void Residents::make_way(IdRange ids) {
  while (const auto shared = first_within(ids)) {
    // The node stays on its shelf until its remains have taken its place there.
    auto node = entries_.extract(first_from(shared->first));
    Resident& old = node.mapped();
    Run rest = old.run;
    if (rest.first != shared->first) {
      emplace(rest.take_front(shared->first - rest.first), old.shelf, old.stamp, &old);
    }
    rest.take_front(shared->count);
    if (rest.batch.count > 0) emplace(std::move(rest), old.shelf, old.stamp, &old);
    memory_.remove(old);
  }
}

Resident& Residents::emplace(Run run, Shelf shelf, std::uint64_t stamp, Resident* next) {
  Resident& resident = entries_.try_emplace(entries_.end(), run.first)->second;
  resident.owner = &owner_;
  resident.run = std::move(run);
  resident.shelf = shelf;
  resident.stamp = stamp;
  memory_.add(resident, next);
  return resident;
}

}  // namespace warren::storage
