#pragma once

#include <string>

#include "base/bytes.hpp"

namespace tracebraid::pcap {

/// An IP address of 4 or 16 bytes in its usual form; any other as hex pairs between colons.
[[nodiscard]] std::string address_text(Bytes address);

}  // namespace tracebraid::pcap
