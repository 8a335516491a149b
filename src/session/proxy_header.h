#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "io/stream.h"

namespace warren::session {

// A version 2 header may carry extensions, which are skipped.
inline constexpr std::size_t proxy_header_bytes_max = 4096;

// Reads the header of HAProxy's PROXY protocol, version 1 or 2, at the start of `input`. Returns
// its size and puts its addresses in `ends`, or returns zero until all of it has come. A header
// without TCP addresses leaves the socket's, but they no longer count as loopback.
Result<std::size_t> read_proxy_header(std::string_view input, io::Endpoints& ends);

}  // namespace warren::session
