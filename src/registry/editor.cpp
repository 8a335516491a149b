#include "registry/editor.h"

#include "definitions/planner.h"

namespace warren::registry {

Editor::Editor(const replication::Surroundings& surroundings, replication::Primary& primary)
    : surroundings_(surroundings),
      primary_(primary),
      unread_(primary.log().live()),
      next_id_(MessageId::first_of(0, primary.epoch())) {}

bool Editor::load() {
  while (!unread_.empty()) {
    std::optional<Run> stored = primary_.log().read(unread_.front().first);
    if (!stored) return false;
    MessageId id = stored->first;
    for (const MessageView message : stored->batch) {
      if (unread_.remove({id, 1}) > 0) loaded_.added.emplace_back(id, message.body);
      id = id + 1;
    }
  }
  apply(std::exchange(loaded_, {}));
  return true;
}

definitions::Effects Editor::apply(const Revision& revision) {
  definitions::Edit edit = records_.apply(revision);
  for (const definitions::Record& record : edit.erased) by_key_.erase(definitions::key_of(record));
  for (std::size_t i = 0; i < edit.put.size(); ++i) {
    by_key_[definitions::key_of(edit.put[i])] = {revision.added[i].first,
                                                 definitions::is_durable(edit.put[i])};
  }
  return catalog_.apply(std::move(edit));
}

Result<Editor::Step, amqp::Error> Editor::edit(const definitions::Request& request,
                                               io::Address from, Change& change) {
  const definitions::PlanContext context{
      [&](const definitions::QueueRecord& queue) { return new_queue_id(queue, from); },
      [&](const definitions::QueueRecord& queue, const definitions::QueueSettings& settings,
          NodeId declaring) {
        return replication::first_placement(queue.id, replication::terms_of(queue, settings),
                                            declaring, surroundings_.view);
      }};
  const Result<definitions::Edit, amqp::Error> edit = definitions::plan(catalog_, request, context);
  WARREN_TRY(edit);
  if (edit->empty()) return Step{};

  Revision revision;
  for (const auto* records : {&edit->erased, &edit->put}) {
    for (const definitions::Record& record : *records) {
      const auto old = by_key_.find(definitions::key_of(record));
      if (old == by_key_.end()) continue;
      append_range(revision.removed, {old->second.id, 1});
      change.needs_sync = change.needs_sync || old->second.is_durable;
    }
  }
  change.removed = revision.removed;
  add(edit->put, true, revision, change);
  add(edit->put, false, revision, change);
  definitions::Effects effects = apply(revision);
  return Step{std::move(revision), std::move(effects)};
}

void Editor::add(const std::vector<definitions::Record>& records, bool durable, Revision& revision,
                 Change& change) {
  const std::size_t first = revision.added.size();
  for (const definitions::Record& record : records) {
    if (definitions::is_durable(record) != durable) continue;
    revision.added.emplace_back(next_id_, encoded(record));
    next_id_ = next_id_ + 1;
  }
  if (revision.added.size() == first) return;

  std::vector<MessageView> messages;
  for (std::size_t i = first; i < revision.added.size(); ++i) {
    messages.push_back({.body = revision.added[i].second});
  }
  change.added.push_back({revision.added[first].first, Batch::of(messages), durable});
  change.needs_sync = change.needs_sync || durable;
}

// An id's remainder decides its shard. An exclusive queue goes to its connection's shard, and the
// others take turns.
QueueId Editor::new_queue_id(const definitions::QueueRecord& queue, io::Address from) {
  const std::uint64_t shard_count = surroundings_.view.shards_of(from.node).size();
  const std::uint64_t shard = queue.owner ? raw(from.shard) : queues_made_++ % shard_count;
  const std::uint64_t quotient = 1 + surroundings_.random.below(UINT64_MAX / shard_count - 1);
  return QueueId{quotient * shard_count + shard};
}

}  // namespace warren::registry
