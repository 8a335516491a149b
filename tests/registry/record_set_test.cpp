#include "registry/record_set.h"

#include <gtest/gtest.h>

#include "base/codec.h"
#include "base/random.h"

namespace warren::registry {
namespace {

TEST(RecordSet, KeepsWhatAMapWouldInWhateverOrderRecordsComeAndGo) {
  constexpr MessageId first = MessageId::first_of(0, Epoch{3});
  Random random(1);
  RecordSet set;
  std::map<MessageId, std::string> model;
  for (int step = 0; step < 2000; ++step) {
    const MessageId id = first + random.below(200);
    if (random.below(4) > 0 && !model.contains(id)) {
      const definitions::Record record = definitions::UserRecord{std::string(step % 90, 'u')};
      model[id] = encoded(record);
      EXPECT_EQ(set.apply({.added = {{id, model[id]}}}).put, std::vector{record});
    } else {
      const IdRange range{id, 1 + random.below(5)};
      std::vector<definitions::Record> erased;
      for (auto at = model.lower_bound(id); at != model.end() && range.contains(at->first);) {
        erased.push_back(decode_record(at->second));
        at = model.erase(at);
      }
      EXPECT_EQ(set.apply({.removed = {range}}).erased, erased);
    }
    ASSERT_EQ(set.difference_from({}).added, decltype(Revision::added)(model.begin(), model.end()));
  }
}

}  // namespace
}  // namespace warren::registry
