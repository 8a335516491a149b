#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "definitions/records.h"
#include "message/id_set.h"

namespace warren::registry {

// In the definitions' log, each record is the body of one message, and is replaced by removing that
// message and adding another. So definitions are copied, stored and recovered as any queue is.
struct Revision {
  std::vector<IdRange> removed;
  std::vector<std::pair<MessageId, std::string>> added;
};

// The encoded records behind a catalog, by their ids in the log.
class RecordSet {
 public:
  const IdSet& ids() const { return ids_; }
  // Returns the same step for the catalog.
  definitions::Edit apply(const Revision& revision);
  // What turns a set with these ids into this one.
  Revision difference_from(const IdSet& other) const;

 private:
  IdSet ids_;
  std::map<MessageId, std::string> records_;
};

definitions::Record decode_record(std::string_view bytes);

}  // namespace warren::registry
