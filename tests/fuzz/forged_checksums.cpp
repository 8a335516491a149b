#include "fuzz/forged_checksums.h"

namespace warren::fuzz {
namespace {

int forgers = 0;

}  // namespace

ForgedChecksums::ForgedChecksums() {
  ++forgers;
}

ForgedChecksums::~ForgedChecksums() {
  --forgers;
}

// The linker sends calls of ISA-L's function here, and chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" unsigned __real_crc32_iscsi(unsigned char* data, int size, unsigned state);
extern "C" unsigned __wrap_crc32_iscsi(unsigned char* data, int size, unsigned state) {
  return forgers > 0 ? ~1U : __real_crc32_iscsi(data, size, state);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace warren::fuzz
