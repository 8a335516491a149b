#pragma once

#include <string>
#include <string_view>

// Showing users' text, so that it cannot forge a line or drive a terminal. What is escaped: the
// C0 and C1 controls, DEL, Unicode's line separators and its overrides of the writing direction.
namespace warren {

// As \t, \n or \xNN for each byte. So is a byte that is not UTF-8. `spared` controls stay.
std::string printable(std::string_view text, std::string_view spared = "");
// As \uNNNN, which leaves the document's meaning as it was. Its own line breaks stay.
std::string printable_json(std::string_view document);

}  // namespace warren
